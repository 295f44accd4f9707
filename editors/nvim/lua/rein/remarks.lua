-- A proposal's flags and concerns, on their lines in the proposed text.

local M = {}

local namespace = vim.api.nvim_create_namespace("rein.remarks")
local severities = { flagged = "ERROR", concern = "WARN", allowed = "INFO" }

---@param buffer integer
---@param path string
---@param remarks rein.Remark[]
function M.draw(buffer, path, remarks)
  local diagnostics = {}
  for _, it in ipairs(remarks) do
    if it.path == path then
      table.insert(diagnostics, {
        lnum = math.min(it.line or 1, vim.api.nvim_buf_line_count(buffer)) - 1,
        col = 0,
        severity = vim.diagnostic.severity[severities[it.label]],
        source = "rein",
        code = it.kind,
        message = it.label .. ": " .. it.message,
      })
    end
  end
  -- Lines of their own would put the two sides of the diff out of step.
  vim.diagnostic.set(namespace, buffer, diagnostics, { virtual_text = true, virtual_lines = false })
end

return M
