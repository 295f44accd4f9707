-- The buffer that shows a conversation.

local render = require("rein.chat.render")
local scratch = require("rein.scratch")

local M = {}

local WELCOME = {
  "Ask a question, or say what to change.",
  "",
  "Rein checks each change before you see it, and your files stay as they are until you apply it.",
  "",
  "`@` names a file, a symbol or an image, and `/` a prompt.",
}

local namespace = vim.api.nvim_create_namespace("rein.chat")
---@type integer?
local buffer
---@type table[]
local entries = {}
---@type rein.Line[]
local lines = {}
---How many lines stand above each entry, and above the end.
---@type integer[]
local starts = { 0 }

---@param first integer
local function write(first)
  local texts = vim.tbl_map(function(line)
    return line.text
  end, vim.list_slice(lines, first + 1))
  local count = vim.api.nvim_buf_line_count(buffer)
  local following = vim.tbl_filter(function(window)
    return window ~= vim.api.nvim_get_current_win() or vim.fn.line(".", window) == count
  end, vim.fn.win_findbuf(buffer))
  vim.api.nvim_buf_clear_namespace(buffer, namespace, first, -1)
  scratch.write(buffer, first, #lines == 0 and WELCOME or texts)
  for number = first + 1, #lines do
    if lines[number].colour then
      vim.api.nvim_buf_set_extmark(
        buffer,
        namespace,
        number - 1,
        0,
        { end_col = #lines[number].text, hl_group = lines[number].colour }
      )
    end
  end
  local is_typing = vim.fn.mode() == "i"
  for _, window in ipairs(#lines > 0 and following or {}) do
    vim.api.nvim_win_call(window, function()
      -- In Insert mode, Neovim works out no folds unless it is told to.
      vim.cmd("keepjumps normal! G" .. (is_typing and "zX" or "") .. "zb")
    end)
  end
end

---@param on_create? fun(buffer: integer)
---@return integer
function M.buffer(on_create)
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    -- Not "markdown": plugins for that load the images that a text names.
    buffer = scratch.create({}, "reinchat")
    pcall(vim.api.nvim_buf_set_name, buffer, "Rein: chat")
    vim.bo[buffer].bufhidden = "hide"
    pcall(vim.treesitter.start, buffer, "markdown")
    write(0)
    if on_create then
      on_create(buffer)
    end
  end
  return buffer
end

---Replaces the entries from `from` on, which counts from 0.
---@param from integer
---@param changed table[]
function M.replace(from, changed)
  from = math.min(from, #entries)
  local first = starts[from + 1]
  entries, starts, lines =
    vim.list_slice(entries, 1, from), vim.list_slice(starts, 1, from + 1), vim.list_slice(lines, 1, first)
  for _, entry in ipairs(changed) do
    table.insert(entries, entry)
    vim.list_extend(lines, render.entry(entry))
    table.insert(starts, #lines)
  end
  if buffer and vim.api.nvim_buf_is_loaded(buffer) then
    write(first)
  end
end

---Whether any proposal of the thread offers this command.
---@param command string
---@return boolean
function M.offers(command)
  return vim.iter(entries):any(function(entry)
    return vim.iter(entry.actions or {}):any(function(action)
      return action.command == command
    end)
  end)
end

---For 'foldexpr'.
---@return string
function M.fold()
  return (lines[vim.v.lnum] or {}).fold or "0"
end

return M
