-- A thread's entries as lines. Only Rein's own headings start in the first column, so no text can forge one.

local scratch = require("rein.scratch")

local M = {}

---@class rein.Line
---@field text string
---@field colour? string
---@field fold? string As 'foldexpr' gives it.

---The key for each command that a proposal can offer.
M.keys = {
  ["rein.apply"] = "ga",
  ["rein.show"] = "go",
  ["rein.allow"] = "gF",
  ["rein.fix"] = "gm",
  ["rein.discard"] = "gd",
  ["rein.undo"] = "gu",
}

local NO_BREAK_SPACE = vim.fn.nr2char(0xa0)
local verdicts =
  { verified = "DiagnosticOk", clean = "DiagnosticOk", failed = "DiagnosticError", checking = "DiagnosticInfo" }
local marks = { ["✓"] = "DiagnosticOk", ["✗"] = "DiagnosticError", ["!"] = "DiagnosticWarn" }

---@param word string A verdict, or "checking".
---@param summary string[]
---@return rein.Line[]
function M.evidence(word, summary)
  local lines = { { text = summary[1], colour = verdicts[word] or "DiagnosticWarn" } }
  for _, text in ipairs(vim.list_slice(summary, 2)) do
    table.insert(lines, { text = text, colour = marks[text:match("^  (%S+)")] or "Comment" })
  end
  return lines
end

---@param lines rein.Line[]
---@param text string
---@param look? { indent?: string, colour?: string, fold?: string }
local function add(lines, text, look)
  look = look or {}
  for _, line in ipairs(scratch.lines(text)) do
    table.insert(lines, { text = (look.indent or "  ") .. line, colour = look.colour, fold = look.fold })
  end
end

---@param lines rein.Line[]
---@param parts string[]
---@param colour string
local function heading(lines, parts, colour)
  table.insert(lines, { text = (table.concat(parts, " · "):gsub("%c", " ")), colour = colour })
end

---@type table<string, fun(lines: rein.Line[], entry: table)>
local kinds = {}

function kinds.user(lines, entry)
  heading(lines, vim.list_extend({ "You", entry.time or "waiting for the next step" }, entry.attachments), "Title")
  add(lines, entry.text)
end

function kinds.model(lines, entry)
  heading(lines, { "The model", (entry.name:gsub("^[^/]*/", "")) }, "Function")
  add(lines, entry.text)
end

function kinds.notice(lines, entry)
  add(lines, entry.text, { colour = entry.isError and "DiagnosticError" or "Comment" })
end

function kinds.steps(lines, entry)
  table.insert(lines, { text = "▸ " .. entry.title, colour = "Comment", fold = ">1" })
  for _, step in ipairs(entry.steps) do
    local has_output = step.output ~= ""
    add(
      lines,
      step.title,
      { colour = step.failed and "DiagnosticError" or "Comment", fold = has_output and ">2" or "1" }
    )
    if has_output then
      add(lines, step.output, { indent = "    ", colour = "Comment", fold = "2" })
    end
  end
end

function kinds.result(lines, entry)
  if entry.earlierWords and entry.isCurrent then
    kinds.model(lines, { name = "before your change", text = entry.earlierWords })
    add(lines, "")
  end
  heading(lines, { entry.state and "Proposal" or "Result", entry.state }, "Title")
  -- The verdict comes first, and then a line for each flag and concern.
  local unfolded = entry.isCurrent and 1 + #entry.remarks or 1
  for index, line in ipairs(M.evidence(entry.word, entry.summary)) do
    if index == unfolded + 1 then
      table.insert(lines, { text = "  ▸ Checks and notes", colour = "Comment", fold = ">1" })
    end
    line.fold = index > unfolded and "1" or nil
    table.insert(lines, line)
  end
  for _, file in ipairs(entry.files) do
    add(lines, ("%s (%s)"):format(file.path, file.size), { colour = "Directory" })
  end
  local hints = vim.tbl_map(function(action)
    return M.keys[action.command] .. NO_BREAK_SPACE .. action.title:lower()
  end, entry.actions)
  if #hints > 0 then
    add(lines, table.concat(hints, "   "), { colour = "Special" })
  end
end

---@param entry table As `rein/thread` gives it.
---@return rein.Line[]
function M.entry(entry)
  local lines = {}
  kinds[entry.kind](lines, entry)
  table.insert(lines, { text = "" })
  return lines
end

return M
