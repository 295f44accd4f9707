-- What `vim.lsp.enable("rein")` starts. Change any of it with `vim.lsp.config("rein", {...})`.

---@type vim.lsp.Config
return {
  cmd = { "rein", "lsp" },
  root_dir = function(buffer, attach)
    local name = vim.api.nvim_buf_get_name(buffer)
    if name ~= "" and not name:find("^%a[%w+.-]+://") then
      local markers = { ".rein.toml", ".git", "Cargo.toml", "pyproject.toml", "package.json", "go.mod" }
      attach(vim.fs.root(buffer, markers) or vim.fs.dirname(name))
    end
  end,
  -- One server handles every project, so that one list holds every run.
  reuse_client = function(client)
    return client.name == "rein" and not client:is_stopped()
  end,
  init_options = { preview = "client", events = true, input = true },
  on_init = function(client)
    require("rein.client").adopt(client)
  end,
}
