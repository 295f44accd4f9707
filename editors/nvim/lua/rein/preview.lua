-- A proposal in a tab of its own: the evidence on top, and each file before and after below it.

local client = require("rein.client")
local remarks = require("rein.remarks")
local scratch = require("rein.scratch")

local M = {}

---@class rein.Preview
---@field details rein.Details
---@field tab integer
---@field came_from integer
---@field header integer
---@field evidence integer The header's buffer.
---@field sides integer[]
---@field index integer

---@type rein.Preview?
local shown

local colours = { verified = "DiagnosticOk", failed = "DiagnosticError" }
local marks = { ["✓"] = "DiagnosticOk", ["✗"] = "DiagnosticError", ["!"] = "DiagnosticWarn" }

---@return boolean
local function is_open()
  return shown ~= nil and vim.api.nvim_tabpage_is_valid(shown.tab)
end

---@param run rein.Run
---@return boolean
local function is_written(run)
  return run.state == "applied" or run.state == "partly_applied"
end

---The run that the current tab shows.
---@return string?
function M.run()
  return is_open() and shown.tab == vim.api.nvim_get_current_tabpage() and shown.details.run or nil
end

function M.close()
  if is_open() then
    local was_in_front = M.run() ~= nil
    if #vim.api.nvim_list_tabpages() == 1 then
      vim.cmd.tabnew()
    end
    vim.cmd.tabclose(vim.api.nvim_tabpage_get_number(shown.tab))
    if was_in_front and vim.api.nvim_win_is_valid(shown.came_from) then
      vim.api.nvim_set_current_win(shown.came_from)
    end
  end
  shown = nil
end

local draw_file

---Goes to the line of the flag or the concern under the cursor, in the evidence.
local function follow_remark()
  local remark = shown.details.remarks[vim.fn.line(".") - 1]
  if not remark then
    return
  end
  local index = vim.iter(ipairs(shown.details.changes)):find(function(_, change)
    return change.path == remark.path
  end)
  if index then
    shown.index = index
    draw_file()
  else
    vim.cmd.tabedit(vim.fn.fnameescape(vim.uri_to_fname(remark.uri)))
  end
  vim.cmd(("normal! %dGzv"):format(remark.line or 1))
end

local function draw_remarks()
  local path = shown.details.changes[shown.index].path
  local buffer = vim.api.nvim_win_is_valid(shown.sides[2]) and vim.api.nvim_win_get_buf(shown.sides[2])
  if buffer and vim.bo[buffer].buftype == "nofile" then
    remarks.draw(buffer, path, shown.details.remarks)
  end
end

---@return { key: string, label: string, action: function }[]
local function keys()
  local details = shown.details
  local list = {}
  local function add(key, label, action)
    table.insert(list, { key = key, label = label, action = action })
  end
  local function command(name)
    return function()
      client.execute(name, { run = details.run })
    end
  end
  -- No key that starts an insertion applies, in case the tab opens under someone's fingers.
  if not is_written(details) then
    add("ga", "apply", command("apply"))
    add("gd", "discard", command("discard"))
  end
  if details.canAllow then
    add("gF", "accept the flags", command("allow"))
  end
  if details.canRevise then
    add("gr", "revise", command("revise"))
  end
  if details.isQuickFix and not is_written(details) then
    add("gm", "try again with the model", command("fix"))
  end
  if #details.changes > 1 then
    add("<Tab>", "next file", function()
      shown.index = shown.index % #details.changes + 1
      draw_file()
    end)
  end
  add("q", "later", M.close)
  return list
end

---@param buffer integer
local function map_keys(buffer)
  for _, it in ipairs(keys()) do
    vim.keymap.set("n", it.key, it.action, { buffer = buffer, nowait = true, desc = "Rein: " .. it.label })
  end
end

---@param text string
---@return string
local function as_bar_text(text)
  return (text:gsub("%%", "%%%%"):gsub("%c", " "))
end

local function draw_header()
  local details, window, buffer = shown.details, shown.header, shown.evidence
  if not vim.list_contains(vim.fn.win_findbuf(buffer), window) then
    return M.close()
  end
  local lines = vim.list_slice(details.summary)
  if details.answer then
    vim.list_extend(lines, scratch.lines("  The model says: " .. vim.trim(details.answer):gsub("\n", "\n  ")))
  end
  scratch.write(buffer, 0, lines)
  local namespace = vim.api.nvim_create_namespace("rein")
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for number, line in ipairs(lines) do
    local colour = number <= #details.summary and marks[line:match("^  (%S+)")] or "Comment"
    if number == 1 then
      colour = details.evidence.checking and "DiagnosticInfo" or colours[details.evidence.verdict] or "DiagnosticWarn"
    end
    vim.hl.range(buffer, namespace, colour, { number - 1, 0 }, { number - 1, #line })
  end
  local hints = vim.tbl_map(function(it)
    return ("%%#Special#%s%%* %s"):format(it.key, it.label)
  end, keys())
  -- The keys go in the window's bar, because status-line plugins take over the other one.
  vim.wo[window][0].winbar = ("%%#Title#%%<%s%%*%%=  %s "):format(
    as_bar_text(details.title),
    table.concat(hints, "   ")
  )
  vim.wo[window][0].statusline = "%#Normal#"
  local rows = vim.api.nvim_win_text_height(window, {}).all + 1
  vim.api.nvim_win_set_height(window, math.min(rows, math.floor(vim.o.lines / 3)))
end

function draw_file()
  local changes = shown.details.changes
  local change = changes[shown.index]
  local filetype = vim.filetype.match({ filename = change.path })
  local name = as_bar_text(change.path) .. (#changes > 1 and (" (%d of %d)"):format(shown.index, #changes) or "")
  local texts = { change.before or "", change.after or "" }
  local labels = { change.before and "Now" or "Does not exist yet", change.after and "Proposed" or "Deleted" }
  if is_written(shown.details) then
    local state = shown.details.state == "applied" and "Applied" or "Partly applied"
    labels = { change.before and "Before" or "Did not exist", change.after and state or "Deleted" }
  end
  vim.cmd.diffoff({ bang = true })
  for side, window in ipairs(shown.sides) do
    local buffer = scratch.create(scratch.lines(texts[side]), filetype)
    vim.wo[window].winfixbuf = false
    vim.api.nvim_win_set_buf(window, buffer)
    vim.wo[window].winfixbuf = true
    vim.api.nvim_buf_set_name(buffer, ("Rein: %s (%s)"):format(vim.fs.basename(change.path), labels[side]:lower()))
    map_keys(buffer)
    vim.api.nvim_win_call(window, vim.cmd.diffthis)
    vim.wo[window][0].foldcolumn, vim.wo[window][0].fillchars = "0", "diff: ,fold: ,eob: "
    vim.wo[window][0].winbar = (" %s: %s"):format(labels[side], name)
    vim.wo[window][0].statusline = "%#Normal#"
  end
  draw_remarks()
  vim.api.nvim_set_current_win(shown.sides[2])
  vim.cmd("silent! normal! G]c99999[c")
end

---@param details rein.Details
local function open_answer(details)
  local buffer = scratch.create(scratch.lines(details.answer or details.status), "markdown")
  local window = vim.api.nvim_open_win(buffer, true, { split = "below", win = -1 })
  scratch.as_prose(window)
  vim.wo[window][0].statusline = " Rein: " .. as_bar_text(details.title) .. "%=q close "
  local rows = vim.api.nvim_win_text_height(window, {}).all
  vim.api.nvim_win_set_height(window, math.min(rows, math.floor(vim.o.lines / 2)))
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buffer, nowait = true, desc = "Close Rein's answer" })
  -- A question about a plan may follow at once.
  vim.cmd.redraw()
end

---@param details rein.Details
function M.open(details)
  local is_busy = vim.fn.mode() ~= "n" or vim.fn.getcmdwintype() ~= ""
  local is_reading_another = M.run() and M.run() ~= details.run
  if is_busy or (is_reading_another and #details.changes > 0) then
    -- In Insert mode, the mode's name would cover the message.
    return client.after_typing(function()
      client.notify(("Rein: ready; `:Rein show` opens it (%s)"):format(details.title))
    end)
  end
  if #details.changes == 0 then
    return open_answer(details)
  end
  M.close()
  local came_from = vim.api.nvim_get_current_win()
  vim.cmd("tab sbuffer " .. scratch.create({}))
  local left = vim.api.nvim_get_current_win()
  local right = vim.api.nvim_open_win(scratch.create({}), false, { split = "right" })
  local evidence = scratch.create({})
  local header = vim.api.nvim_open_win(evidence, false, { split = "above", win = -1 })
  scratch.as_prose(header)
  -- A file that took the place of the diff or the evidence would pass for it.
  vim.wo[header].winfixbuf = true
  local tab = vim.api.nvim_get_current_tabpage()
  shown = {
    details = details,
    tab = tab,
    came_from = came_from,
    header = header,
    evidence = evidence,
    sides = { left, right },
    index = 1,
  }
  map_keys(evidence)
  for _, key in ipairs({ "<CR>", "<2-LeftMouse>" }) do
    vim.keymap.set("n", key, follow_remark, { buffer = evidence, desc = "Rein: go to this flag or concern" })
  end
  draw_header()
  draw_file()
  -- A preview with a window missing would show half of the story.
  vim.api.nvim_create_autocmd("WinClosed", {
    pattern = { tostring(left), tostring(right), tostring(header) },
    group = vim.api.nvim_create_augroup("rein.preview", {}),
    callback = vim.schedule_wrap(function()
      if shown and shown.tab == tab then
        M.close()
      end
    end),
  })
end

---@param run rein.Run
function M.on_run(run)
  if not is_open() or shown.details.run ~= run.run then
    return
  end
  local is_open_offer = (run.state == "pending" or run.state == "applying") and not is_written(shown.details)
  if not is_open_offer and run.state ~= shown.details.state then
    return M.close()
  end
  shown.details = vim.tbl_extend("force", shown.details, run)
  draw_remarks()
  draw_header()
end

return M
