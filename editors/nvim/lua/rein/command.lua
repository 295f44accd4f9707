-- `:Rein`, and its completion.

local client = require("rein.client")

local M = {}

---The buffer, and the lines of the command's range or else the cursor.
---@param call table
---@return { uri?: string, range?: lsp.Range }
local function place(call)
  local server = vim.lsp.get_clients({ name = "rein", bufnr = 0 })[1]
  if not server then
    return {}
  end
  local range = vim.lsp.util.make_range_params(0, server.offset_encoding).range
  if call.range > 0 then
    local width = vim.str_utfindex(vim.fn.getline(call.line2), server.offset_encoding)
    range = { start = { line = call.line1 - 1, character = 0 }, ["end"] = { line = call.line2 - 1, character = width } }
  end
  return { uri = vim.uri_from_bufnr(0), range = range }
end

---@param arguments table
---@return table
local function with_diagnostic(arguments)
  if arguments.range then
    arguments.diagnostic = client.diagnostics(0, arguments.range, client.get().offset_encoding)[1]
  end
  return arguments
end

---Takes `--plan`, `--review`, `--attempts=N` and their like off the front of `text`.
---@param text string
---@param arguments table
---@return table
local function with_options(text, arguments)
  while true do
    local name, number, rest = text:match("^%-%-([%l-]+)=?(%d*)%s*(.*)")
    if not vim.list_contains({ "plan", "review", "add-test", "attempts", "cross-check", "strict" }, name) then
      arguments.instruction = text
      return arguments
    end
    arguments[(name:gsub("-", "_"))], text = tonumber(number) or true, rest
  end
end

---@param run? string
local function show(run)
  -- An open preview would keep another from opening.
  require("rein.preview").close()
  client.execute("show", { run = run })
end

local function pick_run()
  client.request("rein/runs", vim.empty_dict(), function(runs)
    if #runs == 0 then
      return client.notify("Rein: there has been no run here yet")
    end
    vim.ui.select(runs, {
      prompt = "Rein's runs",
      format_item = function(run)
        local verdict = run.evidence and (run.evidence.checking and "checking" or run.evidence.verdict) or ""
        local state = (run.proposalState or run.state):gsub("_", " ")
        return ("%-10s %-14s %s"):format(verdict, state, run.title)
      end,
    }, function(run)
      if run then
        show(run.run)
      end
    end)
  end)
end

---@type table<string, fun(text: string, call: table)>
local subcommands = { runs = pick_run }

function subcommands.fix(text, call)
  client.execute("fix", with_options(text, with_diagnostic(place(call))))
end

function subcommands.explain(text, call)
  local arguments = place(call)
  arguments.instruction = text
  client.execute("explain", call.range > 0 and arguments or with_diagnostic(arguments))
end

subcommands["do"] = function(text, call)
  local arguments = with_options(text, place(call))
  -- With words and no range, the instruction is about the project and not about the cursor's line.
  if call.range == 0 and arguments.instruction ~= "" then
    arguments.range = nil
  end
  client.execute("do", arguments)
end

function subcommands.revise(text)
  client.execute("revise", { run = require("rein.preview").run(), instruction = text })
end

function subcommands.show(text)
  show(text ~= "" and text or nil)
end

function subcommands.log()
  require("rein.log").toggle()
end

local in_place = { fixall = "fixAll", test = "test", document = "document", review = "review", check = "check" }
for name, command in pairs(in_place) do
  subcommands[name] = function(text, call)
    client.execute(command, with_options(text, place(call)))
  end
end

for _, name in ipairs({ "apply", "allow", "discard", "undo", "cancel" }) do
  subcommands[name] = function(text)
    client.execute(name, { run = text ~= "" and text or require("rein.preview").run() })
  end
end

---@return string[]
local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

---@param call table
function M.run(call)
  local name, text = call.args:match("^%s*(%S*)%s*(.-)%s*$")
  local subcommand = subcommands[name == "" and "fix" or name]
  if not subcommand then
    local message = ("Rein: there is no `%s`; there are %s"):format(name, table.concat(names(), ", "))
    return client.notify(message, vim.log.levels.ERROR)
  end
  -- Given no file, the server would take the last one that it heard of.
  local needs_file = call.range > 0
    or vim.list_contains({ "", "fix", "fixall", "test", "document" }, name)
    or (name == "explain" and text == "")
  if needs_file and client.get() and not place(call).uri then
    return client.notify("Rein: this needs a buffer with a file name and a 'filetype'", vim.log.levels.ERROR)
  end
  subcommand(text, call)
end

---@param lead string
---@param line string
---@return string[]
function M.complete(lead, line)
  local name = line:match("Rein%s+(%S+)%s")
  local candidates = {}
  if not name then
    candidates = names()
  elseif vim.list_contains({ "fix", "fixall", "do" }, name) then
    candidates = { "--add-test", "--attempts=", "--cross-check", "--plan", "--review", "--strict" }
  elseif vim.list_contains({ "show", "apply", "allow", "discard", "cancel" }, name) then
    candidates = vim.tbl_map(function(run)
      return run.run
    end, require("rein.runs").active())
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
