-- Run by editors/test, in a copy of editors/sample, with the plugin installed and the real server on PATH.
-- The tests share one editor and run in order.
local TIMEOUT_MS = 60000

local failures = 0
local notices = {}
local answer

vim.notify = function(message)
  table.insert(notices, message)
end
vim.ui.select = function(items, options, choose)
  table.insert(notices, options.prompt)
  choose(vim.iter(items):find(answer))
end

local function test(name, body)
  notices = {}
  local ok, failure = xpcall(body, debug.traceback)
  failures = failures + (ok and 0 or 1)
  io.write(ok and ('ok    %s\n'):format(name) or ('FAIL  %s\n%s\n%s\n'):format(name, failure, vim.inspect(notices)))
  vim.cmd('silent only!')
end

local function equal(actual, expected)
  assert(vim.deep_equal(actual, expected), ('expected %s, got %s'):format(vim.inspect(expected), vim.inspect(actual)))
end

--- Waits until `probe` returns something, and returns that.
local function await(what, probe)
  local found
  vim.wait(TIMEOUT_MS, function()
    found = probe()
    return found and true or false
  end, 20)
  return assert(found, 'timed out waiting for ' .. what)
end

local function text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, true), '\n')
end

local function await_text(pattern)
  local ok, failure = pcall(await, pattern, function()
    return text():find(pattern)
  end)
  assert(ok, ('%s in:\n%s'):format(failure, text()))
end

local function await_notice(pattern)
  await(pattern, function()
    return table.concat(notices, '\n'):find(pattern)
  end)
end

local function go_to(words)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search('\\V\\C' .. words, 'c') > 0, ('no %q in:\n%s'):format(words, text()))
end

local function place()
  return { vim.fn.expand('%:t'), vim.fn.line('.') }
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'x', false)
end

local function client()
  return vim.lsp.get_clients({ name = 'clinit', bufnr = 0 })[1]
end

local function edit(class, words)
  vim.cmd.drop(('src/shop/%s.java'):format(class))
  await('the server', client)
  go_to(words or 'class ')
end

local function finding(rule)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == rule
  end)
end

local function await_finding(rule, present)
  return await(rule .. (present and '' or ' to go'), function()
    if present then
      return finding(rule)
    end
    return not finding(rule)
  end)
end

local function answer_with(word)
  answer = function(item)
    return item == word
  end
end

--- Applies the action that `matches`, and says yes to any question after it.
local function code_action(matches)
  answer = function(item)
    return item == 'Yes' or type(item) == 'table' and matches(item.action)
  end
  vim.lsp.buf.code_action()
end

test('a faulty file shows its finding', function()
  edit('Pool')
  local found = await_finding('read-before-init', true)
  equal({ found.lnum + 1, found.col, found.severity }, { 8, 15, vim.diagnostic.severity.WARN })
  assert(found.message:find('Pool.size', 1, true), found.message)
  equal(client().root_dir, vim.fn.getcwd())
end)

test('the hover of a class tells how it is initialized', function()
  edit('Pool', 'Pool {')
  vim.lsp.buf.hover()
  local window = await('the hover', function()
    return vim.b.lsp_floating_preview
  end)
  local hover = text(vim.api.nvim_win_get_buf(window))
  assert(hover:find('Pool') and hover:find('LIMIT'), hover)
end)

test('inlay hints show the value that an early read sees', function()
  edit('Pool')
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  await('the hint', function()
    return vim.iter(vim.lsp.inlay_hint.get({ bufnr = 0 })):any(function(shown)
      return shown.inlay_hint.position.line == 7 and vim.inspect(shown.inlay_hint.label):find('0')
    end)
  end)
end)

test(':ClinitWitness lists the steps in their order', function()
  edit('Catalog', 'Prices.BASE')
  local steps = await_finding('read-before-init', true).user_data.lsp.relatedInformation
  vim.cmd.ClinitWitness()
  local items = vim.fn.getqflist()
  equal(#items, #steps + 1)
  for number, step in ipairs(steps) do
    equal(items[number + 1].text, ('%d. %s'):format(number, step.message))
  end
  vim.cmd.clast()
  equal(place(), { 'Prices.java', 4 })
end)

test(":ClinitExplain opens the finding's rule", function()
  edit('Pool', 'size * 2')
  vim.cmd.ClinitExplain()
  await_text('^# .?read%-before%-init')
  equal(vim.bo.filetype, 'markdown')
  press('q')
  edit('Prices', 'discount')
  await_finding('init-deadlock', true)
  answer_with('init-deadlock')
  vim.cmd.ClinitExplain()
  await_text('^# .?init%-deadlock')
end)

test(':ClinitOrder shows the tree, and its lines jump', function()
  edit('Main')
  vim.cmd.ClinitOrder()
  await_text('Initialization of shop.Main')
  for _, pattern in ipairs({
    '\n2 shop.Catalog [^\n]*\n├─ 3 shop.Currency [^\n]*\n├─ 4 shop.Item [^\n]*\n└─ 5 shop.Prices [^\n]*\n   └─ back to shop.Catalog',
    'shop.Audit  maybe',
    'Pool.LIMIT = 0',
    'Prices.TAG = "<img src=x> €100"',
  }) do
    await_text(pattern)
  end
  go_to('shop.Prices')
  press('<CR>')
  equal(place(), { 'Prices.java', 3 })
  vim.cmd.wincmd('p')
  press('o')
  equal(place(), { 'Catalog.java', 5 })
end)

test('the lens opens the order', function()
  edit('Catalog')
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lens = client():request_sync('textDocument/codeLens', params, TIMEOUT_MS).result[1]
  lens = lens.command and lens or client():request_sync('codeLens/resolve', lens, TIMEOUT_MS).result
  client():exec_cmd(lens.command, { bufnr = 0 })
  await_text('Initialization of shop.Catalog')
end)

test(':ClinitWhy puts the cause of a trace in the quickfix list', function()
  edit('Catalog', 'Prices')
  vim.cmd.new()
  vim.bo.buftype = 'nofile'
  local log = vim.api.nvim_get_current_buf()
  vim.api.nvim_buf_set_lines(log, 0, -1, false, {
    'java.lang.NoSuchFieldError: outside',
    'java.io.IOException: full',
    'java.lang.NoClassDefFoundError: lib/Gone',
    '\tat shop.Main.main(Main.java:5)',
  })
  vim.cmd('2,$ClinitWhy')
  assert(vim.wait(60000, function()
    return vim.fn.getqflist({ title = 0 }).title == 'clinit why'
  end))
  local items = vim.fn.getqflist()
  equal(#items, 3)
  assert(items[1].text:find('^%[missing%-class%].*lib%.Gone'), items[1].text)
  equal({ vim.fs.basename(vim.fn.bufname(items[1].bufnr)), items[1].lnum }, { 'Main.java', 5 })
  equal({ items[3].bufnr, items[3].lnum }, { log, 2 })
  vim.cmd.cclose()
  vim.cmd.bwipeout({ args = { log }, bang = true })
end)

test(':ClinitWhich and :ClinitLoaders share the panel', function()
  edit('Catalog', 'Prices')
  vim.cmd.ClinitWhich()
  await_text('^shop.Prices.*defined by +app\nfrom +src/shop/Prices.java')
  vim.cmd('ClinitWhich java.lang.String plugin')
  await_text('^java.lang.String.*asked +plugin.*defined by +bootstrap')
  vim.cmd.ClinitLoaders()
  await_text('\nbootstrap\n.*─ platform\n.*─ app\n.*─ plugin')
  equal(#vim.api.nvim_list_wins(), 2)
end)

test('a wrong name or buffer gets a message', function()
  edit('Main')
  vim.cmd('ClinitOrder shop.Missing')
  await_notice('shop.Missing')
  vim.cmd.ClinitWitness()
  await_notice('no finding on this line')
  vim.cmd.enew()
  vim.cmd.ClinitLoaders()
  await_notice('no server is attached')
end)

test('proving asks first, and then runs in a terminal', function()
  edit('Pool', 'size * 2')
  answer_with('No')
  vim.cmd.ClinitProve()
  await_notice("runs that folder's code")
  equal(#vim.api.nvim_list_wins(), 1)

  code_action(function(action)
    return action.command and action.command.command == 'clinit.prove'
  end)
  await('the terminal', function()
    return vim.bo.buftype == 'terminal'
  end)
  await_text('= reproduced')
  vim.cmd('bwipeout!')
end)

test('the preferred fix removes the finding', function()
  edit('Pool', 'size * 2')
  code_action(function(action)
    return action.isPreferred
  end)
  await_text('size = 8;%s*static final int LIMIT')
  await_finding('read-before-init', false)
  vim.cmd.ClinitProve()
  await_notice('write .*Pool.java first')
  vim.cmd('silent write')
end)

test('forward references are left to jdtls while it runs', function()
  edit('Early')
  await_finding('forward-reference', true)
  local jdtls = vim.lsp.start({
    name = 'jdtls',
    cmd = function(dispatchers)
      local closing = false
      return {
        request = function(method, _, reply)
          reply(nil, method == 'initialize' and { capabilities = {} } or nil)
          return true, 1
        end,
        notify = function()
          return true
        end,
        is_closing = function()
          return closing
        end,
        terminate = function()
          closing = true
          dispatchers.on_exit(0, 0)
        end,
      }
    end,
  })
  await_finding('forward-reference', false)
  vim.lsp.get_client_by_id(jdtls):stop(true)
  await_finding('forward-reference', true)
end)

test(':checkhealth and :help work', function()
  vim.cmd('silent checkhealth clinit')
  await_text('OK clinit %d.*OK JDK.*OK server for .*: ready')
  assert(not text():find('ERROR') and not text():find('WARNING'), text())
  vim.cmd('bwipeout! | helptags ++t ' .. vim.fs.dirname(vim.api.nvim_get_runtime_file('doc/clinit.txt', false)[1]))
  for name in pairs(vim.api.nvim_get_commands({})) do
    if vim.startswith(name, 'Clinit') then
      vim.cmd.help(':' .. name)
      assert(vim.api.nvim_get_current_line():find(name, 1, true), name)
    end
  end
end)

test('the status and :checkhealth say what could not be checked', function()
  vim.cmd.edit('src/shop/Item.java')
  local buffer = vim.api.nvim_get_current_buf()
  local function await_status(expected)
    await(expected, function()
      return require('clinit.server').status(buffer) == expected
    end)
  end
  await_status('clinit: ready')
  vim.fn.writefile({ 'class Broken { static { if } }' }, 'src/Broken.java')
  await_status('clinit: incomplete')
  vim.cmd('silent checkhealth clinit')
  await_text('WARNING not checked: src/Broken.java:1: code is not valid Java')
  vim.cmd('bwipeout!')
  vim.fn.delete('src/Broken.java')
  await_status('clinit: ready')
  vim.api.nvim_buf_delete(buffer, {})
end)

local function edit_cart(words)
  vim.cmd.drop(vim.fs.abspath('../library/src/shop/Cart.java'))
  await('the server', client)
  go_to(words)
end

local function hover_text()
  local params = vim.lsp.util.make_position_params(0, 'utf-16')
  return client():request_sync('textDocument/hover', params, TIMEOUT_MS).result.contents.value
end

test('a library is folded, and its listing answers commands without a second server', function()
  vim.system({ 'cp', '-R', vim.env.CLINIT_LIBRARY_SAMPLE, '../library' }):wait()
  vim.fn.mkdir('../library/.git')
  edit_cart('class ')
  local servers = #vim.lsp.get_clients()
  vim.cmd('ClinitOrder App')
  await_text('back to shop.App.*%+ log.jar: 3 classes.*Taken to be unset: shop.mode')
  assert(not text():find('log.Appender'), text())
  go_to('log.jar')
  press('<CR>')
  go_to('log.Logger')
  press('<CR>')
  await_text('^// [^\n]*log.jar!/log/Logger.class')
  vim.cmd.ClinitWhich()
  await_text('^log.Logger.*hides')
  go_to('old.jar')
  press('<CR>')
  await_text('^// [^\n]*old.jar!/log/Logger.class')
  vim.bo.filetype = 'java'
  vim.cmd.ClinitOrder()
  await_text('Initialization of log.Logger')
  equal(#vim.lsp.get_clients(), servers)
end)

test('hovers, hints and look-ups serve constants, counters and strings', function()
  edit_cart('Cart {')
  assert(hover_text():find(':ClinitOrder shop.Cart', 1, true), hover_text())
  go_to('CENTS;')
  assert(hover_text():find('is a constant'), hover_text())
  vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
  local early = await('the hints', function()
    local labels = vim.tbl_map(function(shown)
      return shown.inlay_hint.label:match('.*still.*')
    end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
    return next(labels) and vim.tbl_values(labels)
  end)
  equal(early, { 'count still 0' })
  go_to('Logger"')
  vim.cmd.ClinitWhich()
  await_text('^log.Logger')
  vim.cmd('ClinitWhich String')
  await_text('^java.lang.String')
end)

--- Opens a new file of the library sample.
local function edit_new(class, lines)
  local path = vim.fs.abspath(('../library/src/shop/%s.java'):format(class))
  vim.fn.writefile(vim.list_extend({ 'package shop;' }, lines), path)
  vim.cmd.drop(path)
  await('the server', client)
end

local function await_hover(words, pattern)
  go_to(words)
  local hover
  local ok = pcall(await, pattern, function()
    hover = select(2, pcall(hover_text))
    return hover:find(pattern)
  end)
  assert(ok, ('no %q in:\n%s'):format(pattern, hover))
  return hover
end

test('the order and the hovers show effects', function()
  vim.cmd('ClinitOrder App')
  await_text('shop.App [^\n]*setting')
  edit_new('Clock', { 'class Clock { static final long STARTED = System.nanoTime(); }' })
  await_hover('STARTED', 'Effect %(clock%).*System.nanoTime')
end)

test("hovers name holders, enum bodies and collections in Java's terms", function()
  edit_new('Shelf', {
    'class Shelf {',
    '    static final Object ONLY = Registry.getInstance();',
    '    static final Object NAMES = java.util.List.of("a", "b");',
    '}',
    'class Registry {',
    '    static class Holder { static final Registry INSTANCE = new Registry(); }',
    '    static Registry getInstance() { return Holder.INSTANCE; }',
    '}',
    'enum Tax { FULL { int rate() { return 19; } }; int rate() { return 0; } }',
  })
  await_hover('ONLY', 'Initializes:.*Holder')
  local names = await_hover('NAMES', 'After initialization')
  assert(not names:find('List12'), names)
  local tax = await_hover('Tax {', 'Initialization order')
  assert(not tax:find('cycle') and not tax:find('%$1'), tax)
end)

test('the call hierarchy follows an inherited name, and keeps a lambda apart', function()
  edit_new('Base', {
    'class Base { static int limit = 3; }',
    'class Heir extends Base {}',
    'class Direct { static int copy = Heir.limit; }',
    'class Later { static java.util.function.IntSupplier copy = () -> Base.limit; }',
  })
  await_hover('Base {', 'Initialization order')
  local function ask(method, params)
    return client():request_sync(method, params, TIMEOUT_MS).result
  end
  local item = ask('textDocument/prepareCallHierarchy', vim.lsp.util.make_position_params(0, 'utf-16'))[1]
  local callers = {}
  for _, call in ipairs(ask('callHierarchy/incomingCalls', { item = item })) do
    callers[call.fromRanges[1].start.line + 1] = call.from.name
  end
  assert(callers[4] and callers[4]:find('Direct'), vim.inspect(callers))
  assert(callers[5] and callers[5]:find('lambda'), vim.inspect(callers))
end)

test('the lens does not count a class that only may start as fact', function()
  edit_new('Dice', {
    'class Dice { static int roll = One.face + (Math.random() < 0.5 ? Six.face : 0); }',
    'class One { static int face = 1; }',
    'class Six { static int face = 6; }',
  })
  await_hover('Dice {', 'Six')
  local params = { textDocument = vim.lsp.util.make_text_document_params() }
  local lens = client():request_sync('textDocument/codeLens', params, TIMEOUT_MS).result[1]
  lens = lens.command and lens or client():request_sync('codeLens/resolve', lens, TIMEOUT_MS).result
  equal(lens.command.title, 'Initializes at least 1 other class')
end)

test('the hint of an early read goes when its finding is suppressed', function()
  edit_new('Queue', {
    'class Queue {',
    '    static int limit = twice();',
    '    static int size = 8;',
    '    static int twice() {',
    '        return size * 2;',
    '    }',
    '}',
  })
  go_to('size * 2')
  local function has_hint()
    local range = { start = { line = 0, character = 0 }, ['end'] = { line = vim.fn.line('$'), character = 0 } }
    local params = { textDocument = vim.lsp.util.make_text_document_params(), range = range }
    local hints = client():request_sync('textDocument/inlayHint', params, TIMEOUT_MS).result
    return vim.inspect(hints):find('still 0')
  end
  await('the hint', has_hint)
  await_finding('read-before-init', true)
  code_action(function(action)
    return action.title:find('^Ignore')
  end)
  await_finding('read-before-init', false)
  await('the hint to go', function()
    return not has_hint()
  end)
  vim.cmd('silent write')
end)

test(':ClinitExplain lists the rules where there is no finding', function()
  edit_cart('package')
  answer_with('missing-member')
  vim.cmd.ClinitExplain()
  await_text('^# .?missing%-member')
end)

test('an error in clinit.toml is on its line, and goes with it', function()
  vim.fn.writefile({ 'java = 17', 'sorces = []' }, '../library/clinit.toml')
  vim.cmd.edit(vim.fs.abspath('../library/clinit.toml'))
  local found = await('the error', function()
    return vim.diagnostic.get(0)[1]
  end)
  equal({ found.lnum, found.message:match('unknown key `sorces`') }, { 1, 'unknown key `sorces`' })
  vim.fn.writefile({}, '../library/clinit.toml')
  await('the error to go', function()
    return #vim.diagnostic.get(0) == 0
  end)
end)

test('a conflict shows in the POM, and its fix is applied there', function()
  vim.system({ 'cp', '-R', vim.env.CLINIT_MAVEN_SAMPLE, '../maven' }):wait()
  vim.cmd.edit(vim.fs.abspath('../maven/pom.xml'))
  vim.bo.filetype = 'xml'
  local found = await_finding('missing-class', true)
  vim.fn.cursor(found.lnum + 1, found.col + 1)
  code_action(function(action)
    return action.isPreferred
  end)
  await_text('<artifactId>core</artifactId><version>2</version>')
  await_finding('missing-class', false)
  vim.cmd('silent write')
end)

test('a clinit.toml that is broken at the start hides no finding', function()
  vim.system({ 'cp', '-R', vim.env.CLINIT_MAVEN_SAMPLE, '../broken' }):wait()
  vim.fn.writefile({ 'sorces = []' }, '../broken/clinit.toml')
  vim.cmd.edit(vim.fs.abspath('../broken/src/main/java/shop/App.java'))
  await_finding('missing-class', true)
end)

test('runBuild waits for a yes', function()
  vim.lsp.config('clinit', { settings = { clinit = { runBuild = true } } })
  for _, word in ipairs({ 'No', 'Yes' }) do
    notices = {}
    answer_with(word)
    vim.fn.mkdir('../' .. word .. '/.git', 'p')
    vim.cmd.edit('../' .. word .. '/Lone.java')
    await_notice('run Maven or Gradle in .*' .. word)
    equal(await('the server', client).settings.clinit.runBuild, word == 'Yes')
  end
end)

test('a missing server is reported', function()
  vim.lsp.config('clinit', { cmd = { 'no-such-clinit', 'lsp' } })
  vim.cmd.edit('src/shop/Item.java')
  await_notice('cannot find the executable `no%-such%-clinit`')
end)

vim.cmd(failures == 0 and 'qall!' or 'cquit')
