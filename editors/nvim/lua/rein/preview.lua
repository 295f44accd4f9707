-- A proposal in a tab of its own: the evidence on top, and each file before and after below it.

local client = require("rein.client")
local proposed = require("rein.proposed")
local remarks = require("rein.remarks")
local render = require("rein.chat.render")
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

---Passes on the user's edits to the proposed text. Returns whether there were any.
---@return boolean
local function send_edits()
  local is_pending = is_open() and shown.details.state == "pending" and vim.api.nvim_win_is_valid(shown.sides[2])
  return is_pending and proposed.send_edits(vim.api.nvim_win_get_buf(shown.sides[2]))
end

M.send_edits = send_edits

---@param run? string
---@param after? "save"
function M.apply(run, after)
  -- What is applied must be what the user sees, and with a verdict on that very text.
  if is_open() and (run or shown.details.run) == shown.details.run and send_edits() then
    return client.notify("Rein: your edits are being checked; apply once you have their verdict", vim.log.levels.WARN)
  end
  require("rein.written").save_next(after == "save")
  client.execute("apply", { run = run or M.run() })
end

function M.close()
  if is_open() then
    send_edits()
    local was_in_front = M.run() ~= nil
    if #vim.api.nvim_list_tabpages() == 1 then
      vim.cmd.tabnew()
    end
    vim.cmd.tabclose({ vim.api.nvim_tabpage_get_number(shown.tab), bang = true })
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
    send_edits()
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
  if buffer and vim.bo[buffer].buftype ~= "" then
    remarks.draw(buffer, path, shown.details.remarks)
  end
end

local function drop_hunk()
  if send_edits() then
    return client.notify("Rein: your edits are being checked; drop the hunk after that", vim.log.levels.WARN)
  end
  local hunk = proposed.hunk_at(shown.details.changes[shown.index], vim.fn.line(".", shown.sides[2]))
  if not hunk then
    return client.notify("Rein: there is no hunk at the cursor")
  end
  client.execute("amend", { run = shown.details.run, hunks = { hunk.id } })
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
    add("ga", "apply", function()
      M.apply(details.run)
    end)
    add("gA", "and save", function()
      M.apply(details.run, "save")
    end)
    add("gh", "drop hunk", drop_hunk)
    add("gd", "discard", command("discard"))
  end
  if details.canAllow then
    add("gF", "accept the flags", command("allow"))
  end
  if details.canRevise then
    add("gr", "revise", command("revise"))
  end
  if details.isQuickFix and not is_written(details) then
    add("gm", "ask the model", command("fix"))
  end
  if #details.changes > 1 then
    add("<Tab>", "next file", function()
      send_edits()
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

local function draw_header()
  local details, window, buffer = shown.details, shown.header, shown.evidence
  if not vim.list_contains(vim.fn.win_findbuf(buffer), window) then
    return M.close()
  end
  local lines = render.evidence(details.word, details.summary)
  if vim.api.nvim_win_is_valid(shown.sides[2]) and vim.bo[vim.api.nvim_win_get_buf(shown.sides[2])].modified then
    lines[1] = { text = "NOT CHECKED: you have edited this text; :w checks it", colour = "DiagnosticWarn" }
  end
  -- These come right after the flags and concerns, since a long list of checks may not fit the window.
  local words = details.answer and "  The model says: " .. vim.trim(details.answer):gsub("\n", "\n  ")
  local first = #details.remarks + 1
  for offset, text in ipairs(words and scratch.lines(words) or {}) do
    table.insert(lines, first + offset, { text = text, colour = "Normal" })
  end
  if details.warning then
    table.insert(lines, first + 1, { text = "  " .. details.warning:gsub("%c", " "), colour = "DiagnosticWarn" })
  end
  scratch.write(
    buffer,
    0,
    vim.tbl_map(function(line)
      return line.text
    end, lines)
  )
  local namespace = vim.api.nvim_create_namespace("rein")
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for number, line in ipairs(lines) do
    vim.hl.range(buffer, namespace, line.colour, { number - 1, 0 }, { number - 1, #line.text })
  end
  -- Flags to accept may come after the tab has opened.
  for _, it in ipairs(vim.api.nvim_tabpage_list_wins(shown.tab)) do
    if it == window or vim.list_contains(shown.sides, it) and vim.bo[vim.api.nvim_win_get_buf(it)].buftype ~= "" then
      map_keys(vim.api.nvim_win_get_buf(it))
    end
  end
  local hints = vim.tbl_map(function(it)
    return ("%%#Special#%s%%* %s"):format(it.key, it.label)
  end, keys())
  -- The keys go in the window's bar, because status-line plugins take over the other one.
  vim.wo[window][0].winbar = ("%%#Title#%%<%s%%*%%=  %s "):format(
    scratch.as_bar_text(details.title),
    table.concat(hints, "  ")
  )
  vim.wo[window][0].statusline = "%#Normal#"
  local rows = vim.api.nvim_win_text_height(window, {}).all + 1
  vim.api.nvim_win_set_height(window, math.min(rows, math.floor(vim.o.lines / 3)))
end

function draw_file()
  local changes = shown.details.changes
  local change = changes[shown.index]
  local filetype = vim.filetype.match({ filename = change.path })
  local name = scratch.as_bar_text(change.path)
    .. (#changes > 1 and (" (%d of %d)"):format(shown.index, #changes) or "")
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
    local is_editable = side == 2 and not is_written(shown.details)
    if is_editable then
      proposed.make_editable(buffer, shown.details.run, change)
    end
    map_keys(buffer)
    vim.api.nvim_win_call(window, vim.cmd.diffthis)
    vim.wo[window][0].foldcolumn, vim.wo[window][0].fillchars = "0", "diff: ,fold: ,eob: "
    vim.wo[window][0].winbar = (" %s: %%<%s%s"):format(
      labels[side],
      name,
      is_editable and "%=%#Special#:w%* checks edits " or ""
    )
    vim.wo[window][0].statusline = "%#Normal#"
  end
  draw_remarks()
  vim.api.nvim_set_current_win(shown.sides[2])
  vim.cmd("silent! normal! G]c99999[c")
end

---Brings the open tab up to date, and keeps the user's place in it.
---@param details rein.Details
local function update(details)
  local old, window = shown.details.changes[shown.index], shown.sides[2]
  local index = vim.iter(ipairs(details.changes)):find(function(_, change)
    return change.path == old.path
  end)
  local is_edited = vim.bo[vim.api.nvim_win_get_buf(window)].modified
  if M.run() == nil or (is_edited and not index) then
    return
  end
  shown.details, shown.index = details, index or 1
  if not is_edited and not proposed.is_on_show(shown.sides, details.changes[shown.index]) then
    local cursor, current = vim.api.nvim_win_get_cursor(window), vim.api.nvim_get_current_win()
    draw_file()
    if index then
      pcall(vim.api.nvim_win_set_cursor, window, cursor)
    end
    vim.api.nvim_set_current_win(current)
  end
  draw_remarks()
  draw_header()
end

---The user may have typed in the files themselves, or the server may have refused their edit.
local function refresh()
  local run = M.run()
  if run then
    client.request("rein/details", { run = run }, function(details)
      if M.run() == run and details.state == shown.details.state and #details.changes > 0 then
        update(details)
      end
    end)
  end
end

---@param details rein.Details
function M.open(details)
  if is_open() and shown.details.run == details.run and is_written(shown.details) == is_written(details) then
    return update(details)
  end
  local is_busy = vim.fn.mode() ~= "n" or vim.fn.getcmdwintype() ~= ""
  local is_reading_another = M.run() and M.run() ~= details.run
  if is_busy or is_reading_another then
    -- In Insert mode, the mode's name would cover the message.
    return client.after_typing(function()
      client.notify(("Rein: the result is ready; `:Rein show` opens it (%s)"):format(details.title))
    end)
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
  local group = vim.api.nvim_create_augroup("rein.preview", {})
  vim.api.nvim_create_autocmd("TabEnter", { group = group, callback = refresh })
  vim.api.nvim_create_autocmd("BufModifiedSet", {
    group = group,
    callback = vim.schedule_wrap(function()
      if M.run() then
        draw_header()
      end
    end),
  })
  vim.api.nvim_create_autocmd("User", { group = group, pattern = "ReinEditSent", callback = refresh })
  -- A preview with a window missing would show half of the story.
  vim.api.nvim_create_autocmd("WinClosed", {
    pattern = { tostring(left), tostring(right), tostring(header) },
    group = group,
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
    shown.details.state = run.state
    return M.close()
  end
  shown.details = vim.tbl_extend("force", shown.details, run)
  draw_remarks()
  draw_header()
end

return M
