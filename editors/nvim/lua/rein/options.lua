-- The flags in front of a command's text, such as `--plan`.

local M = {}

local workflows = { "--add-test", "--attempts", "--cross-check", "--plan", "--review", "--strict" }

---The flags that each subcommand takes.
---@type table<string, string[]>
M.known = {
  fix = vim.list_extend({ "--check", "--everywhere", "--test" }, workflows),
  fixall = vim.list_extend({ "--check" }, workflows),
  ["do"] = workflows,
  test = workflows,
  document = workflows,
  review = workflows,
  check = workflows,
}

---@param flag string
---@param text string What follows the flag.
---@return any value
---@return string? rest
local function take_value(flag, text)
  if flag == "--attempts" then
    local number, rest = text:match("^[=%s]%s*(%d+)(.*)")
    return tonumber(number), rest
  elseif flag == "--check" then
    -- A command has flags of its own, so it takes the rest of the line unless it is quoted.
    local _, quoted, rest = text:match("^[=%s]%s*([\"'])(.-)%1(%s+%-%-.*)$")
    return quoted or text:match("^[=%s]%s*(%S.*)"), rest or ""
  end
  return not text:find("^%S") or nil, text
end

---The flags as fields of the server's command, with the rest of `text` as its `instruction`.
---@param name string The subcommand.
---@param text string
---@return table? fields
---@return string? fault
function M.parse(name, text)
  local fields, known = {}, M.known[name] or {}
  while text:find("^%-%-") do
    local flag, rest = text:match("^([^%s=]+)(.*)")
    if flag == "--" then
      text = vim.trim(rest)
      break
    elseif not vim.list_contains(known, flag) then
      local others = #known > 0 and table.concat(known, ", ") or "none"
      return nil, ("`%s` has no flag %s; it has %s. To pass it as text, put `--` before it"):format(name, flag, others)
    end
    local value, left = take_value(flag, rest)
    if not value then
      local wanted = { ["--attempts"] = "needs a number", ["--check"] = "needs a command" }
      return nil, flag .. " " .. (wanted[flag] or "takes no value")
    end
    fields[(flag:sub(3):gsub("-", "_"))], text = value, vim.trim(left or "")
  end
  fields.instruction = text ~= "" and text or nil
  return fields
end

return M
