-- The buffer in which a message is written, with completion for `@` and `/`.

local client = require("rein.client")
local scratch = require("rein.scratch")

local M = {}

---@type integer?
local buffer

---@return string
local function up_to_cursor()
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  return table.concat(vim.api.nvim_buf_get_text(0, 0, 0, row - 1, column, {}), "\n")
end

---@param about fun(): table The run, or a file of the project.
local function complete(about)
  local typed = up_to_cursor()
  local is_choosing = vim.fn.complete_info({ "selected" }).selected >= 0
  if is_choosing or not ((" " .. typed):find("[%s(]@%S*$") or typed:find("^/%S*$")) or not client.get() then
    return
  end
  client.request("rein/complete", vim.tbl_extend("force", about(), { text = typed }), function(found)
    if vim.api.nvim_get_current_buf() == buffer and vim.fn.mode() == "i" and up_to_cursor() == typed then
      local items = vim.tbl_map(function(it)
        return { word = it.text, abbr = it.label, menu = it.detail, equal = 1 }
      end, found.items)
      vim.fn.complete(vim.fn.col(".") - #found.word, items)
    end
  end)
end

---@param about fun(): table
---@param on_create fun(buffer: integer)
---@return integer
function M.buffer(about, on_create)
  if not (buffer and vim.api.nvim_buf_is_loaded(buffer)) then
    buffer = scratch.create({}, "reininput")
    pcall(vim.api.nvim_buf_set_name, buffer, "Rein: message")
    vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable, vim.bo[buffer].completeopt = "hide", true, "menuone,noselect"
    local completed
    vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
      buffer = buffer,
      callback = function()
        -- Opening the menu counts as a change too.
        if completed ~= up_to_cursor() then
          completed = up_to_cursor()
          complete(about)
        end
      end,
    })
    on_create(buffer)
  end
  return buffer
end

---Empties the buffer, and gives what it held.
---@return string
function M.take()
  local text = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, {})
  return vim.trim(text)
end

---Puts a message in front of whatever has been typed since.
---@param text string
function M.restore(text)
  local since = M.take()
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, scratch.lines(text .. (since ~= text and "\n" .. since or "")))
end

return M
