-- :checkhealth clinit
local server = require('clinit.server')

local M = {}

local VERSION_TIMEOUT_MS = 5000

local function check_executable()
  local executable, missing = server.executable(), server.missing()
  if missing then
    return vim.health.error(missing, 'Put it on PATH, or set `cmd`: see :help clinit-setup')
  elseif not executable then
    return vim.health.info('`cmd` is a function, so the executable is not checked')
  end
  local path = vim.fn.exepath(executable)
  local result = vim.system({ path, '--version' }, { text = true }):wait(VERSION_TIMEOUT_MS)
  if result.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(result.stdout), path))
  else
    vim.health.error(('`%s --version` failed: %s'):format(path, result.stderr))
  end
end

local function check_jdk()
  local jdk = vim.tbl_get(vim.lsp.config.clinit, 'settings', 'clinit', 'jdk') or vim.env.JAVA_HOME
  if jdk and vim.fn.isdirectory(jdk) == 0 then
    vim.health.error(('the JDK %s is not a folder'):format(jdk), 'Correct the setting `jdk`, or JAVA_HOME')
  elseif jdk or vim.fn.executable('java') == 1 then
    vim.health.ok('JDK: ' .. (jdk or vim.fn.exepath('java')))
  else
    vim.health.error('no JDK is found', 'Set JAVA_HOME or the setting `jdk`, or put `java` on PATH')
  end
end

local function check_clients()
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('clinit') then
    vim.health.warn('the server is not enabled', "Add vim.lsp.enable('clinit') to your config")
  end
  local clients = vim.lsp.get_clients({ name = 'clinit' })
  if #clients == 0 then
    vim.health.info('no server is running; one starts when you open a Java file')
  end
  for _, client in ipairs(clients) do
    local status = server.statuses[client.id] or { state = 'starting' }
    local report = status.state == 'error' and vim.health.error or vim.health.ok
    local detail = status.message and status.message ~= '' and (' (%s)'):format(status.message) or ''
    report(('server for %s: %s%s'):format(client.root_dir or 'files outside a project', status.state, detail))
    for _, gap in ipairs(status.incomplete or {}) do
      vim.health.warn('not checked: ' .. gap)
    end
  end
  local compiler = require('clinit.settings').compiler()
  if compiler then
    vim.health.info(compiler .. ' is running: `forward-reference` is left to it unless `forwardReferences` is set')
  end
end

function M.check()
  vim.health.start('clinit')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or newer is needed')
  end
  check_executable()
  check_jdk()
  check_clients()
end

return M
