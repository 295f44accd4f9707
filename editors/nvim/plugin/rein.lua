vim.api.nvim_create_user_command("Rein", function(call)
  require("rein.command").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "Fix, edit, explain or review with Rein",
  complete = function(lead, line)
    return require("rein.command").complete(lead, line)
  end,
})
