-- What `vim.lsp.enable("rein")` starts. Change any of it with `vim.lsp.config("rein", {...})`.

---@type vim.lsp.Config
return {
  cmd = { "rein", "lsp" },
  root_dir = function(buffer, attach)
    local root = require("rein.client").root(buffer)
    if root then
      attach(root)
    end
  end,
  -- One server handles every project, so that one list holds every run.
  reuse_client = function(client)
    return client.name == "rein" and not client:is_stopped()
  end,
  on_attach = function(client, buffer)
    local root = require("rein.client").root(buffer)
    local added = { { uri = vim.uri_from_fname(root), name = root } }
    client:notify("workspace/didChangeWorkspaceFolders", { event = { added = added, removed = {} } })
  end,
  init_options = { preview = "client", events = true, input = true, chat = true, diagnostics = true },
  on_init = function(client)
    require("rein.client").adopt(client)
  end,
  on_exit = vim.schedule_wrap(function()
    require("rein.client").forget()
  end),
}
