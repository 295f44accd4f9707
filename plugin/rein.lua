-- Lets a Neovim plugin manager install this repository as it is. The plugin is in editors/nvim.

local repository = vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)))
local plugin = vim.fs.joinpath(repository, "editors", "nvim")
vim.opt.runtimepath:append(plugin)
dofile(vim.fs.joinpath(plugin, "plugin", "rein.lua"))
