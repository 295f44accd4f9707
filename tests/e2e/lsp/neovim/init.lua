-- A user's whole set-up, with the repository installed as a package.
vim.lsp.config("ruff", { cmd = { "ruff", "server" }, filetypes = { "python" }, root_markers = { "ruff.toml" } })
vim.lsp.config("rein", { settings = { rein = vim.json.decode(vim.env.SETTINGS or "{}") } })
vim.lsp.enable({ "ruff", "rein" })
