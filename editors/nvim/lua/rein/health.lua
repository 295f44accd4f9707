-- `:checkhealth rein`.

local M = {}

---@param program string
local function check_project(program)
  vim.health.start("rein doctor")
  local client = require("rein.client").get()
  local settings = vim.tbl_get(client or vim.lsp.config.rein, "settings", "rein") or {}
  -- The model is the one that a run would use, and the environment overrides the editor.
  local env = {
    REIN_MODEL = vim.env.REIN_MODEL or settings.agent and "agent/" .. settings.agent or settings.model,
    REIN_BASE_URL = vim.env.REIN_BASE_URL or settings.base_url,
  }
  if settings.model or settings.base_url then
    vim.health.info("Neovim's `model` and `base_url` show here as REIN_MODEL and REIN_BASE_URL")
  end
  local options = { text = true, cwd = client and client.root_dir, env = env }
  local doctor = vim.system({ program, "doctor" }, options):wait(30000)
  local report = doctor.code == 0 and vim.health.info or vim.health.warn
  report(vim.trim(doctor.stdout .. doctor.stderr))
end

function M.check()
  vim.health.start("Rein")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Rein needs Neovim 0.11 or later")
  end
  local command = vim.lsp.config.rein.cmd
  local program = type(command) == "table" and command[1] or "rein"
  if vim.fn.executable(program) == 0 then
    return vim.health.error(("`%s` is not installed, or is not on PATH"):format(program), {
      "Install it with `cargo install --locked --path .` in Rein's repository",
      'Or name it: vim.lsp.config("rein", { cmd = { "/path/to/rein", "lsp" } })',
    })
  end
  local version = vim.system({ program, "--version" }, { text = true }):wait().stdout
  vim.health.ok(("%s at %s"):format(vim.trim(version), vim.fn.exepath(program)))
  if require("rein.client").get() then
    vim.health.ok("The server is running")
  else
    vim.health.warn("The server is not running", { 'Call vim.lsp.enable("rein"), and open a file' })
  end
  vim.health.info("The server's log is " .. vim.lsp.log.get_filename())
  check_project(program)
end

return M
