-- `:Rein`, and its completion.

local client = require("rein.client")
local options = require("rein.options")
local place = require("rein.place")

local M = {}

---@class rein.Call
---@field fields table The flags, and the text as `instruction`.
---@field lines? integer[] The first and the last line of the command's range.

---@param call rein.Call
---@return table
local function in_place(call)
  return vim.tbl_extend("force", place.of(0, call.lines), call.fields)
end

---@param arguments table
---@return table
local function with_diagnostic(arguments)
  if arguments.range then
    arguments.diagnostic = place.diagnostics(0, arguments.range, client.get().offset_encoding)[1]
  end
  return arguments
end

---With words and no range, a task is about the project. The cursor and the errors only go with it.
---@param call rein.Call
---@return table
local function with_words(call)
  local arguments = in_place(call)
  if not call.lines and arguments.instruction then
    arguments.cursor, arguments.range = arguments.range, nil
  end
  arguments.errors = place.errors(vim.api.nvim_get_current_buf())
  return arguments
end

---@param run? string
local function show(run)
  -- An open preview would keep another from opening.
  require("rein.preview").close()
  client.execute("show", { run = run })
end

---@param on_choice fun(run: string)
local function pick_run(on_choice)
  client.request("rein/runs", vim.empty_dict(), function(runs)
    if #runs == 0 then
      return client.notify("Rein: no runs yet in this project")
    end
    vim.ui.select(runs, {
      prompt = "Rein's runs",
      format_item = function(run)
        local state = (run.proposalState or (run.working and "running") or ""):gsub("_", " ")
        return ("%12s  %-10s %-14s %s"):format(run.time, run.word or "", state, run.title)
      end,
    }, function(run)
      if run then
        on_choice(run.run)
      end
    end)
  end)
end

---@type table<string, fun(call: rein.Call)>
local subcommands = {}

function subcommands.runs()
  pick_run(show)
end

function subcommands.resume(call)
  local open = require("rein.chat").resume
  if call.fields.instruction then
    return open(call.fields.instruction)
  end
  pick_run(open)
end

function subcommands.chat(call)
  require("rein.chat").start(call.fields.instruction, call.lines)
end

function subcommands.new(call)
  require("rein.chat").switch_to(nil)
  subcommands.chat(call)
end

function subcommands.fix(call)
  client.execute("fix", with_diagnostic(in_place(call)))
end

function subcommands.explain(call)
  local arguments = in_place(call)
  arguments.errors = place.errors(vim.api.nvim_get_current_buf())
  client.execute("explain", call.lines and arguments or with_diagnostic(arguments))
end

for _, name in ipairs({ "do", "ask" }) do
  subcommands[name] = function(call)
    client.execute(name, with_words(call))
  end
end

function subcommands.revise(call)
  client.execute("revise", vim.tbl_extend("force", with_words(call), { run = require("rein.preview").run() }))
end

function subcommands.show(call)
  show(call.fields.instruction)
end

function subcommands.apply(call)
  require("rein.preview").apply(call.fields.instruction)
end

function subcommands.save()
  require("rein.written").save()
end

function subcommands.log()
  require("rein.log").toggle()
end

local at_cursor = { fixall = "fixAll", test = "test", document = "document", review = "review", check = "check" }
for name, command in pairs(at_cursor) do
  subcommands[name] = function(call)
    client.execute(command, in_place(call))
  end
end

for _, name in ipairs({ "allow", "discard", "undo", "cancel" }) do
  subcommands[name] = function(call)
    client.execute(name, { run = call.fields.instruction or require("rein.preview").run() })
  end
end

---@return string[]
local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

---@param name string
---@param call rein.Call
---@return string?
local function objection(name, call)
  local text = call.fields.instruction
  if text and (name == "fix" or name == "fixall") then
    return ("`%s` takes no text; give an instruction to `:Rein do` or `:Rein chat`"):format(name)
  end
  -- Given no file, the server would take the last one that it heard of.
  local needs_file = call.lines
    or (vim.list_contains({ "fix", "fixall", "test", "document" }, name) and not call.fields.check)
    or (name == "explain" and not text)
  if needs_file and client.get() and not place.of(0).uri then
    return "this needs a buffer with a file name and a 'filetype'"
  end
end

---@param command table As `nvim_create_user_command` gives it.
function M.run(command)
  local name, text = command.args:match("^%s*(%a*)%s*(.-)%s*$")
  name = name == "" and "fix" or name
  local fields, fault = options.parse(name, text)
  local call = { fields = fields, lines = command.range > 0 and { command.line1, command.line2 } or nil }
  if not subcommands[name] then
    fault = ("unknown subcommand `%s`; use one of %s"):format(name, table.concat(names(), ", "))
  end
  fault = fault or objection(name, call)
  if fault then
    return client.notify("Rein: " .. fault, vim.log.levels.ERROR)
  end
  subcommands[name](call)
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local name = line:match("Rein%s+(%S+)%s")
  local candidates = name and (options.known[name] or {}) or names()
  if vim.list_contains({ "show", "apply", "allow", "discard", "cancel", "resume" }, name) then
    candidates = vim.tbl_map(function(run)
      return run.run
    end, require("rein.runs").active())
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
