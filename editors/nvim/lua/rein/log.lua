-- The live log of every run's steps.

local scratch = require("rein.scratch")

local M = {}

---@type integer?
local buffer
---The run whose steps were written last.
---@type string?
local current
---@type table<string, string>
local titles = {}
---The model's reply so far, which takes the last lines of the log.
---@type { first: integer, text: string }?
local reply

---@return integer
local function get_buffer()
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    buffer, reply = scratch.create({ "Rein's log" }, "reinlog"), nil
    vim.bo[buffer].bufhidden = "hide"
    vim.keymap.set("n", "q", M.toggle, { buffer = buffer, nowait = true, desc = "Close Rein's log" })
  end
  return buffer
end

---@param first integer
---@param lines string[]
local function write(first, lines)
  local count = vim.api.nvim_buf_line_count(get_buffer())
  local following = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == count
  end, vim.fn.win_findbuf(buffer))
  scratch.write(buffer, first, lines)
  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { first + #lines, 0 })
  end
end

---@param text string
function M.append(text)
  reply = nil
  write(vim.api.nvim_buf_line_count(get_buffer()), scratch.lines(text))
end

---@param run string
local function switch_to(run)
  if current ~= run then
    current = run
    M.append("\n" .. (titles[run] or run))
    local line = vim.api.nvim_buf_line_count(buffer) - 1
    vim.hl.range(buffer, vim.api.nvim_create_namespace("rein"), "Title", { line, 0 }, { line, -1 })
  end
end

---@param run rein.Run
function M.on_run(run)
  if not titles[run.run] then
    titles[run.run] = run.title
    switch_to(run.run)
  end
end

---@param step { run: string, line?: string, event: table }
function M.on_step(step)
  if step.line then
    switch_to(step.run)
    M.append("  " .. step.line)
  elseif step.event.event == "model_text" then
    switch_to(step.run)
    local count = vim.api.nvim_buf_line_count(get_buffer())
    reply = reply or { first = count, text = "" }
    reply.text = reply.text .. step.event.text
    write(reply.first, scratch.lines("  │ " .. reply.text:gsub("\n", "\n  │ ")))
  end
end

function M.toggle()
  local window = vim.fn.bufwinid(get_buffer())
  if window ~= -1 then
    return vim.api.nvim_win_close(window, false)
  end
  window = vim.api.nvim_open_win(buffer, false, { split = "below", win = -1, height = 12 })
  scratch.as_prose(window)
  vim.wo[window][0].statusline = " Rein's log"
  vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
end

return M
