-- Tells the server of the errors in the current buffer, so that it can have their fixes ready.

local M = {}

function M.watch()
  vim.api.nvim_create_autocmd({ "DiagnosticChanged", "BufEnter", "InsertLeave" }, {
    group = vim.api.nvim_create_augroup("rein.diagnostics", {}),
    callback = vim.schedule_wrap(function()
      local buffer = vim.api.nvim_get_current_buf()
      local server = vim.lsp.get_clients({ name = "rein", bufnr = buffer })[1]
      local errors = server and require("rein.place").nearest_errors(buffer, server.offset_encoding) or {}
      if #errors > 0 then
        server:notify("rein/diagnostics", { uri = vim.uri_from_bufnr(buffer), diagnostics = errors })
      end
    end),
  })
end

return M
