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
    local concerns = #run.evidence.concerns
    text = (run.evidence.checking and "checking" or run.evidence.verdict) .. " proposal"
    text = concerns == 0 and text or ("%s, %d concern%s"):format(text, concerns, concerns == 1 and "" or "s")
  elseif vim.fn.strchars(text) > 40 then
    text = vim.fn.strcharpart(text, 0, 39) .. "…"
  end
  return ("Rein: %s%s"):format(text, #active > 1 and (" (+%d)"):format(#active - 1) or "")
end

return M
