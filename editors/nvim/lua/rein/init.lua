-- Rein in Neovim. The server decides everything; this plugin only asks and shows.

local M = {}

---Text for a status line. It is empty while no run is going and no proposal is pending.
---@return string
function M.status()
  local active = require("rein.runs").active()
  local run = active[1]
  if not run then
    return ""
  end
  local text = run.status
  if run.state == "pending" then
    text = (run.working and "untested" or run.evidence.verdict) .. " proposal"
  elseif vim.fn.strchars(text) > 40 then
    text = vim.fn.strcharpart(text, 0, 39) .. "…"
  end
  return ("Rein: %s%s"):format(text, #active > 1 and (" (+%d)"):format(#active - 1) or "")
end

return M
