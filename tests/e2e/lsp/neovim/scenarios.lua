-- What a user does in Neovim. SCENARIO names the one to play; a failure exits 1.

local messages = {}
vim.notify = function(text)
  table.insert(messages, text)
end

local function wait(what, condition)
  assert(vim.wait(150000, condition, 20), "never saw " .. what)
end

local function contains(text, wanted)
  return text:find(wanted, 1, true) ~= nil
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
end

local function on_screen()
  return vim.iter(vim.api.nvim_tabpage_list_wins(0)):map(vim.api.nvim_win_get_buf):map(text_of):join("\n")
end

local function see(wanted)
  wait(wanted, function()
    return contains(on_screen(), wanted)
  end)
end

local function hear(wanted)
  wait(wanted, function()
    return contains(table.concat(messages, "\n"), wanted)
  end)
  messages = {}
end

local function expect(actual, wanted)
  assert(vim.deep_equal(actual, wanted), ("%s is not %s"):format(vim.inspect(actual), vim.inspect(wanted)))
end

---For state that follows a message, in a notification of its own.
local function reach(wanted, state)
  wait(vim.inspect(wanted), function()
    return vim.deep_equal(state(), wanted)
  end)
end

local function see_verified()
  wait("a verified diff", function()
    return vim.wo.diff and on_screen():find("%f[%u]VERIFIED: ") ~= nil
  end)
end

---Answers the next menu.
local function choose(title)
  vim.ui.select = function(items, options, on_choice)
    local titles = vim.tbl_map(options.format_item or tostring, items)
    for index, text in ipairs(titles) do
      if contains(text, title) then
        return on_choice(items[index], index)
      end
    end
    error(("no %s in %s"):format(title, vim.inspect(titles)))
  end
end

local function open(path)
  vim.cmd.edit(vim.fn.fnameescape(path))
  wait("the server", function()
    return #vim.lsp.get_clients({ name = "rein", bufnr = 0 }) == 1
  end)
  return vim.api.nvim_get_current_buf()
end

local function fix_first_diagnostic()
  wait("a diagnostic", function()
    return #vim.diagnostic.get(0) > 0
  end)
  local diagnostic = vim.diagnostic.get(0)[1]
  vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
  choose("Rein: Fix this diagnostic")
  press("gra")
  see_verified()
end

local function apply_and_undo(buffer, fixed)
  local broken = text_of(buffer)
  press("ga")
  hear("applied; verified")
  reach({ buffer, 1, fixed }, function()
    return { vim.api.nvim_get_current_buf(), #vim.api.nvim_list_tabpages(), text_of(buffer) }
  end)
  press("u")
  expect(text_of(buffer), broken)
end

local scenarios = {}

function scenarios.python()
  local buffer = open("größe [1] 100%.py")
  press("ggOimport os<Esc>Goy = '🦀'<Esc>oz = y<Esc>")
  local broken = text_of(buffer)
  fix_first_diagnostic()
  reach("Rein: verified proposal", require("rein").status)
  press("gd")
  hear("discarded")
  reach({ broken, "" }, function()
    return { text_of(0), require("rein").status() }
  end)

  vim.cmd("Rein fix")
  see_verified()
  see("ruff check")
  apply_and_undo(buffer, "x = 1\ny = '🦀'\nz = y")
  vim.cmd("Rein log")
  see("Quick fix passes")
end

function scenarios.rust()
  local buffer = open("src/lib.rs")
  press("ggjo    let count = 0;<CR><C-u>    count += 1;<Esc>jCcount<Esc>")
  -- As a linter plugin would, from the compiler's own output.
  local command = { "rustc", "--crate-type=lib", "--emit=metadata=-", "--error-format=json", "-" }
  local output = vim.system(command, { stdin = text_of(buffer), cwd = vim.fn.stdpath("cache") }):wait().stderr
  local found = vim.json.decode(vim.split(output, "\n")[1])
  local span = vim.iter(found.spans):find(function(it)
    return it.is_primary
  end)
  vim.diagnostic.set(vim.api.nvim_create_namespace("rustc"), buffer, {
    {
      lnum = span.line_start - 1,
      col = span.column_start - 1,
      message = found.message,
      code = found.code.code,
      source = "rustc",
    },
  })
  fix_first_diagnostic()
  apply_and_undo(buffer, (text_of(buffer):gsub("let count", "let mut count")))
end

function scenarios.model()
  local buffer = open("a.py")
  vim.cmd("Rein log")
  vim.cmd("Rein explain Take your time")
  see("Asking")
  wait("the status", function()
    return contains(require("rein").status(), "Asking")
  end)
  wait("the model", function()
    return vim.uv.fs_stat("../asked") ~= nil
  end)
  vim.cmd("Rein cancel")
  hear("cancelled")
  vim.cmd("Rein log")

  vim.cmd("1Rein do --attempts=1 Double it")
  see("x = 2")
  vim.ui.input = function(_, on_confirm)
    on_confirm("Delete b.py too")
  end
  press("gr")
  see("Deletes b.py")
  see_verified()
  press("<Tab>")
  see("unused = 1")
  choose("Yes")
  press("ga")
  hear("applied; verified")
  expect({ text_of(buffer), vim.fn.filereadable("b.py") }, { "x = 2", 0 })
  expect({ text_of(vim.fn.bufnr("c.py")), text_of(vim.fn.bufnr("new/d.py")) }, { "z = '🦀', 3", "w = 4" })

  choose("Take your time")
  vim.cmd("Rein runs")
  hear("cancelled")
  expect(vim.fn.getcompletion("Rein re", "cmdline"), { "resume", "review", "revise" })
  vim.cmd("help :Rein")
  see("*:Rein*")
  vim.cmd("checkhealth rein")
  see("The server is running")
  see("openai-compatible/scripted")
end

local function await_proposal(instruction)
  vim.cmd("Rein do " .. instruction)
  see("The model says: " .. instruction)
  wait("the verdict", function()
    return not require("rein.runs").active()[1].working
  end)
end

function scenarios.buffers()
  local notes = vim.fn.bufadd("NOTES")
  vim.fn.bufload(notes)
  vim.fn.writefile({ "zero", "one", "two" }, "NOTES")
  open("b.py")
  local buffer = open("a.py")
  vim.fn.writefile({ "pulled = 1" }, "b.py")
  vim.cmd.enew()
  vim.cmd("Rein fix")
  hear("needs a buffer with a file name")
  vim.cmd.buffer(buffer)

  -- No file changes unless all can, and a hidden buffer that is behind its file is loaded again.
  await_proposal("First")
  vim.bo[buffer].modifiable = false
  press("ga")
  hear("a.py is not 'modifiable'")
  expect(vim.bo[notes].modified, false)
  vim.bo[buffer].modifiable = true
  press("ga")
  hear("applied; ")
  expect({ text_of(notes), text_of(buffer) }, { "zero\none\n2", "x = 2" })

  -- A file that is forced into the evidence's window keeps its text.
  await_proposal("Second")
  vim.cmd("wincmd k | buffer! " .. buffer)
  vim.cmd("Rein apply")
  hear("applied; ")
  expect(text_of(buffer), "x = 3")

  -- A proposal waits while another is read, and a stopped server leaves nothing behind.
  await_proposal("Third")
  vim.cmd("Rein do Fourth")
  hear("`:Rein show` opens it")
  vim.cmd("Rein show")
  see("The model says: Fourth")
  require("rein.client").get():stop()
  reach({ 1, "" }, function()
    return { #vim.api.nvim_list_tabpages(), require("rein").status() }
  end)
end

function scenarios.flag()
  open("a.py")
  vim.cmd("Rein do Tidy up")
  see("UNVERIFIED: the added `# noqa` silences a check")
  press("<C-w>kj<CR>")
  expect({ vim.wo.diff, vim.api.nvim_get_current_line() }, { true, "import os  # noqa" })
  expect(vim.diagnostic.get(0)[1].code, "suppression")
  press("gF")
  see_verified()
  see("! allowed: a.py:2")
  press("ga")
  hear("applied; verified")
end

function scenarios.check()
  local buffer = open("a.py")
  vim.cmd("Rein check")
  hear("there is no change to check")
  vim.api.nvim_buf_set_lines(buffer, 1, 1, false, { "import re  # noqa: F401" })
  vim.cmd("Rein check Name the pattern")
  hear("your change is not verified")
  reach({ { 1, "suppression" } }, function()
    return vim.tbl_map(
      function(it)
        return { it.lnum, it.code }
      end,
      vim.tbl_filter(function(it)
        return it.source == "rein"
      end, vim.diagnostic.get(buffer))
    )
  end)
end

function scenarios.typing()
  local buffer = open("a.py")
  local asked_in
  vim.ui.select = function(items, _, on_choice)
    asked_in = vim.fn.mode()
    on_choice(items[1], 1)
  end
  local handlers = require("rein.client").get().handlers
  local ask = handlers["window/showMessageRequest"] or vim.lsp.handlers["window/showMessageRequest"]
  handlers["window/showMessageRequest"] = function(...)
    vim.schedule(function()
      vim.schedule(function()
        vim.api.nvim_input("<Esc>")
      end)
    end)
    return ask(...)
  end
  vim.cmd("Rein do Greet")
  vim.api.nvim_feedkeys("i", "mtx!", false)
  see_verified()
  expect(asked_in, "n")

  -- Undo comes while Neovim would still hold the change back.
  press("ga")
  reach("x = 2", function()
    return text_of(buffer)
  end)
  press("u")
  hear("applied; verified")
end

function scenarios.undo()
  vim.api.nvim_create_autocmd("User", {
    pattern = "ReinRun",
    callback = function(event)
      vim.g.rein_state = event.data.proposalState
    end,
  })
  local buffers = { open("a.txt"), open("b.txt"), open("c.txt") }
  local function texts()
    return vim.tbl_map(text_of, buffers)
  end
  vim.cmd("Rein do Renew")
  see("CHECKING: the tests are still running")
  press("ga")
  hear("applied; ")
  expect(texts(), { "new", "new", "new" })
  press("u")
  hear("a part of the applied change was undone")
  vim.fn.writefile({}, "../gate/open")
  hear("the tests have ended, but a part of the applied change was undone")

  press("<C-r>")
  reach("applied", function()
    return vim.g.rein_state
  end)
  vim.cmd("Rein show")
  see_verified()
  expect({ vim.fn.maparg("ga", "n"), texts() }, { "", { "new", "new", "new" } })
  vim.cmd("Rein undo")
  hear("undid the change to 3 files")
  expect(texts(), { "old", "old", "old" })
end

---Types the keys, and plays `rest` while Insert mode lasts.
local function while_typing(keys, rest)
  local passed, fault
  vim.api.nvim_create_autocmd("TextChangedI", {
    once = true,
    callback = vim.schedule_wrap(function()
      passed, fault = xpcall(rest, debug.traceback)
      vim.api.nvim_input("<Esc>")
    end),
  })
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx!", false)
  assert(passed, fault)
end

local function send(text)
  press("i" .. text .. "<C-s>")
end

local function is_folded(text)
  return vim.api.nvim_win_call(vim.fn.bufwinid("Rein: chat"), function()
    return vim.fn.foldclosed(vim.fn.search("\\V" .. text, "nw")) > 0
  end)
end

function scenarios.chat()
  local buffer = open("a.txt")
  vim.cmd("Rein chat")
  press("<Esc>")
  send("What is the first word?")
  while_typing("iUse", function()
    see("It is **one**.")
    expect(is_folded("read_file a.txt"), true)
  end)
  press("A capitals<C-s>")
  see_verified()
  see("The model says: You must also update the table.")

  -- What is left after a dropped hunk, or an edit, gets its own verdict.
  press("gggh")
  see("UNVERIFIED")
  press("ggcwUNO<Esc>:w<CR>")
  see_verified()
  press("ga")
  hear("applied; verified")
  expect(text_of(buffer), "UNO\n\n\n\nlast\nappended")
  local changed = vim.tbl_map(function(item)
    return vim.fn.bufname(item.bufnr) .. ":" .. item.lnum
  end, vim.fn.getqflist())
  expect(changed, { "a.txt:1", "a.txt:6", "b.txt:1", "new.txt:1" })
  expect({ vim.fn.readfile("new.txt"), vim.fn.readfile("b.txt") }, { { "new" }, { "two" } })
  vim.cmd("Rein save")
  expect(vim.fn.readfile("b.txt"), { "TWO" })

  -- The conversation outlives the server, and one key takes back every file.
  local first = require("rein.client").get()
  first:stop()
  wait("the server's end", function()
    return vim.lsp.get_client_by_id(first.id) == nil
  end)
  vim.cmd.only()
  press("q")
  vim.cmd.buffer("b.txt")
  open("b.txt")
  choose("What is the first word?")
  vim.cmd("Rein resume")
  see("Proposal · applied")
  press("<Esc>")
  choose("Yes")
  press("gu")
  hear("undid the change to 3 files")
  expect({ text_of(buffer), vim.fn.filereadable("new.txt") }, { "one\n\n\n\nlast", 0 })
end

function scenarios.command()
  local buffer = open("a.txt")
  vim.cmd("Rein fix --chekc true")
  hear("--chekc")
  vim.cmd([[Rein fix --check "grep ONE a.txt"]])
  hear("working on")
  see_verified()

  -- The left pane follows the buffer.
  press("q")
  vim.api.nvim_buf_set_lines(buffer, -1, -1, false, { "typed since" })
  vim.cmd("Rein show")
  see_verified()
  see("one\n\n\n\nlast\ntyped since")

  press("q")
  vim.cmd("Rein chat")
  press("<Esc>")
  while_typing("iSee @b.", function()
    reach("@b.txt", function()
      return (vim.fn.complete_info({ "items" }).items[1] or {}).word
    end)
  end)
end

vim.schedule(function()
  local passed, fault = xpcall(scenarios[vim.env.SCENARIO], debug.traceback)
  if not passed then
    print(("%s\nMessages:\n%s\nScreen:\n%s\n"):format(fault, table.concat(messages, "\n"), on_screen()))
  end
  vim.cmd(passed and "qall!" or "cquit")
end)
