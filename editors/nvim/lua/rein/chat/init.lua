-- The chat: a conversation beside the code, with a window for the next message below it.

local client = require("rein.client")
local input = require("rein.chat.input")
local place = require("rein.place")
local render = require("rein.chat.render")
local runs = require("rein.runs")
local scratch = require("rein.scratch")
local thread = require("rein.chat.thread")

local M = {}

local INPUT_KEYS = "%#Special#<C-s>%* send  %#Special#<C-c>%* stop  %#Special#gn%* new  %#Special#q%* close"

---The conversation on show. With none, the next message begins one.
---@type string?
local run
---@type { thread?: integer, input?: integer, code?: integer }
local windows = {}
---The lines that the next message is about.
---@type table?
local selection

---@param window? integer
---@return boolean
local function is_here(window)
  return window ~= nil and vim.list_contains(vim.api.nvim_tabpage_list_wins(0), window)
end

---@return boolean
function M.is_visible()
  return is_here(windows.thread)
end

---The window with the file that the user was last in.
---@return integer?
local function code_window()
  local candidates = { vim.api.nvim_get_current_win(), windows.code or -1, unpack(vim.api.nvim_tabpage_list_wins(0)) }
  return vim.iter(candidates):find(function(window)
    return vim.api.nvim_win_is_valid(window) and place.of(window).uri ~= nil
  end)
end

---@return table
local function about()
  local window = code_window()
  return { run = run, uri = window and place.of(window).uri }
end

---@param text string
local function send(text)
  if text == "" then
    return
  elseif not client.get() then
    M.restore_draft(text)
  end
  local window = code_window()
  local arguments = selection or window and place.of(window) or {}
  arguments.run, arguments.instruction, selection = run, text, nil
  arguments.errors = place.errors(window and vim.api.nvim_win_get_buf(window))
  client.execute("chat", arguments)
end

function M.close()
  for _, name in ipairs({ "input", "thread" }) do
    local window = windows[name]
    windows[name] = nil
    -- The last window cannot be closed, so it is handed back empty.
    if not pcall(vim.api.nvim_win_close, window, false) and is_here(window) then
      vim.wo[window].winfixbuf = false
      vim.api.nvim_win_call(window, vim.cmd.enew)
    end
  end
end

---@param buffer integer
local function map_keys(buffer)
  local function map(modes, key, label, action)
    vim.keymap.set(modes, key, action, { buffer = buffer, nowait = true, desc = "Rein: " .. label })
  end
  for command, key in pairs(render.keys) do
    map("n", key, command, function()
      if not thread.offers(command) then
        return client.notify("Rein: that action is not available for any proposal here")
      elseif command == "rein.apply" then
        return require("rein.preview").apply(run)
      elseif command == "rein.show" then
        require("rein.preview").close()
      end
      client.execute(command:sub(#"rein." + 1), { run = run })
    end)
  end
  map("n", "gA", "apply and save", function()
    return run and require("rein.preview").apply(run, "save")
  end)
  map("n", "gs", "save the changed files", require("rein.written").save)
  map("n", "gn", "new conversation", function()
    M.switch_to(nil)
  end)
  map({ "n", "i" }, "<C-c>", "stop the run", function()
    vim.cmd.stopinsert()
    return run and client.execute("cancel", { run = run })
  end)
  map("n", "q", "close the chat", M.close)
end

---@return integer
local function input_buffer()
  return input.buffer(about, function(buffer)
    map_keys(buffer)
    for key, modes in pairs({ ["<C-s>"] = { "n", "i" }, ["<CR>"] = "n" }) do
      vim.keymap.set(modes, key, function()
        vim.cmd.stopinsert()
        send(input.take())
      end, { buffer = buffer, desc = "Rein: send" })
    end
  end)
end

local function focus_input()
  vim.api.nvim_set_current_win(windows.input)
  vim.cmd("startinsert!")
end

---@return integer
local function thread_buffer()
  return thread.buffer(function(buffer)
    map_keys(buffer)
    vim.keymap.set(
      "n",
      "<CR>",
      "<Cmd>silent! normal! za<CR>",
      { buffer = buffer, desc = "Rein: open or close the steps" }
    )
    for _, key in ipairs({ "i", "a", "o" }) do
      vim.keymap.set("n", key, focus_input, { buffer = buffer, desc = "Rein: write a message" })
    end
  end)
end

local function draw_bars()
  if windows.thread and vim.api.nvim_win_is_valid(windows.thread) and vim.api.nvim_win_is_valid(windows.input) then
    local shown = run and runs.get(run)
    vim.wo[windows.thread][0].winbar = "%#Title# " .. scratch.as_bar_text(shown and shown.title or "Rein") .. "%<"
    local is_tested = shown and shown.evidence and not shown.evidence.checking
    local step = shown and shown.working and (is_tested and "Looking for concerns" or shown.status)
    vim.wo[windows.input][0].winbar = step and ("%#DiagnosticInfo# ● " .. scratch.as_bar_text(step) .. "%<")
      or (" %<" .. INPUT_KEYS)
  end
end

local function open_windows()
  if is_here(windows.thread) and is_here(windows.input) then
    return
  end
  M.close()
  local width = math.max(math.floor(vim.o.columns * 0.4), 30)
  windows.thread = vim.api.nvim_open_win(thread_buffer(), false, { split = "right", win = -1, width = width })
  windows.input = vim.api.nvim_open_win(input_buffer(), false, { split = "below", win = windows.thread, height = 4 })
  for _, window in ipairs({ windows.thread, windows.input }) do
    scratch.as_prose(window)
    local options = vim.wo[window][0]
    options.winfixbuf, options.winfixwidth, options.statusline, options.fillchars = true, true, " ", "eob: ,fold: "
    options.diff, options.scrollbind, options.cursorbind, options.conceallevel = false, false, false, 0
  end
  local options = vim.wo[windows.thread][0]
  options.foldexpr, options.foldmethod = "v:lua.require'rein.chat.thread'.fold()", "expr"
  options.foldenable, options.foldlevel, options.foldtext, options.winhighlight = true, 0, "", "Folded:Normal"
  options.smoothscroll, vim.wo[windows.input][0].winfixheight = true, true
  vim.api.nvim_win_call(windows.thread, function()
    vim.cmd("keepjumps normal! Gzb")
  end)
  draw_bars()
  local group, own = vim.api.nvim_create_augroup("rein.chat", {}), windows.thread
  vim.api.nvim_create_autocmd("WinClosed", {
    pattern = { tostring(windows.thread), tostring(windows.input) },
    group = group,
    callback = vim.schedule_wrap(function()
      if windows.thread == own then
        M.close()
      end
    end),
  })
  vim.api.nvim_create_autocmd("WinLeave", {
    group = group,
    callback = function()
      windows.code = vim.bo.buftype == "" and vim.api.nvim_get_current_win() or windows.code
    end,
  })
end

---Puts another conversation on show or, with nil, an empty one.
---@param id? string
function M.switch_to(id)
  run = id
  thread.replace(0, {})
  draw_bars()
end

---Opens the chat on a conversation, and leaves the cursor where it is.
---@param id string
function M.show(id)
  if id ~= run then
    M.switch_to(id)
    client.request("rein/watch", { run = id })
  end
  open_windows()
end

---@param id string
function M.resume(id)
  M.show(id)
  focus_input()
end

---`:Rein chat`. Sends `text`, or else waits for the user to write.
---@param text? string
---@param lines? integer[]
function M.start(text, lines)
  selection, windows.code = lines and place.of(0, lines), code_window()
  open_windows()
  if text then
    return send(text)
  end
  focus_input()
end

---Gives the user back a message that no turn has taken.
---@param text string
function M.restore_draft(text)
  input_buffer()
  input.restore(text)
end

---@param change { run: string, isNew: boolean, from: integer, entries: table[] }
function M.on_thread(change)
  if change.isNew then
    M.switch_to(change.run)
  end
  if change.run == run then
    thread.replace(change.from, change.entries)
  end
end

M.on_run = draw_bars

---A server that has just started does not know which conversation is on show.
function M.on_server_start()
  if run then
    client.request("rein/watch", { run = run })
  end
end

return M
