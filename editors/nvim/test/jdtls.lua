-- Run by `editors/test jdtls`, in an empty folder: clinit takes a Gradle build's class path from the real jdtls.
local TIMEOUT_SECONDS = 120
local root = vim.fs.joinpath(vim.fn.getcwd(), 'shop')

local function write(path, text)
  path = vim.fs.joinpath(root, path)
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  vim.fn.writefile(vim.split(text, '\n'), path)
  return path
end

local function write_script(jar)
  local path = vim.fs.joinpath(vim.env.CLINIT_LIBRARY_SAMPLE, 'lib', jar)
  local dependencies = ("implementation project(':core'); implementation files('%s')"):format(path)
  return write('app/build.gradle', ("plugins { id 'java' }\ndependencies { %s }"):format(dependencies))
end

write('settings.gradle', "include 'app', 'core'")
write('gradle.properties', 'org.gradle.jvmargs=-XX:TieredStopAtLevel=1')
write('core/build.gradle', "plugins { id 'java' }")
write('core/src/main/java/Core.java', 'public class Core {}')
local script = write_script('log.jar')

local popups = {}
vim.lsp.config('clinit', {
  handlers = {
    ['window/showMessage'] = function(_, params)
      table.insert(popups, params.message)
    end,
  },
})
vim.lsp.enable('clinit')
vim.cmd.edit(write('app/src/main/java/App.java', 'class App extends Core { static Object out = log.Logger.OUT; }'))
vim.bo.filetype = 'java'

local launcher = vim.fn.glob(vim.env.CLINIT_GRADLE .. '/**/lib/gradle-launcher-*.jar', true, true)[1]
local gradle_home = vim.fs.dirname(vim.fs.dirname(launcher))
local gradle = { home = gradle_home, wrapper = { enabled = false }, offline = { enabled = true } }
local settings = { java = { import = { gradle = gradle }, configuration = { updateBuildConfiguration = 'automatic' } } }
local data = root .. '-data'
local executable = vim.fs.joinpath(vim.env.CLINIT_JDTLS, 'libexec/jdtls/bin/jdtls')
local jdtls = vim.lsp.get_client_by_id(vim.lsp.start({
  name = 'jdtls',
  -- With only the hosts file to go by, it cannot look for Gradle's list of versions on the internet.
  cmd = { executable, '--jvm-arg=-XX:TieredStopAtLevel=1', '--jvm-arg=-Djdk.net.hosts.file=/etc/hosts', '-data', data },
  root_dir = root,
  settings = settings,
  init_options = { settings = settings },
}))

local function say(line)
  io.write(line, '\n')
  io.flush()
end

--- jdtls answers no command until it has imported the build and indexed the JDK. That takes minutes on a busy machine,
--- so only the script's own time limit applies to it.
local function await_jdtls(jar)
  say(('      waiting until jdtls has %s'):format(jar))
  local params = {
    command = 'java.project.getClasspaths',
    arguments = { vim.uri_from_fname(vim.fs.joinpath(root, 'app')), '{"scope": "runtime"}' },
  }
  repeat
    local is_answered, answer = false, nil
    assert(not jdtls:is_stopped(), 'jdtls has stopped')
    local is_sent = jdtls.initialized
      and jdtls:request('workspace/executeCommand', params, function(_, result)
        is_answered, answer = true, result
      end)
    repeat
      vim.wait(1000)
    until is_answered or not is_sent or jdtls:is_stopped()
  until vim.inspect(answer):find(jar, 1, true)
end

local function await_path(class, file)
  local path
  local deadline = os.time() + TIMEOUT_SECONDS
  repeat
    vim.wait(1000)
    local client = vim.lsp.get_clients({ name = 'clinit' })[1]
    local params = { textDocument = vim.lsp.util.make_text_document_params(), class = class }
    path = client and vim.tbl_get(client:request_sync('clinit/which', params, 10000) or {}, 'result', 'path')
    local is_found = type(path) == 'string' and path:find(file, 1, true)
    local projects = vim.inspect(require('clinit.jdtls').projects())
    assert(is_found or os.time() < deadline, ('%s is not from %s: %s'):format(class, file, projects))
  until is_found
  say(('ok    %s is from %s'):format(class, path))
end

await_jdtls('log.jar')
await_path('log.Logger', 'log.jar')
await_path('Core', 'core/src/main/java/Core.java')
assert(#popups == 0, vim.inspect(popups))
say('ok    nothing popped up during the import')
write_script('old.jar')
jdtls:notify('workspace/didChangeWatchedFiles', { changes = { { uri = vim.uri_from_fname(script), type = 2 } } })
await_jdtls('old.jar')
await_path('log.Logger', 'old.jar')
jdtls:stop(true)
vim.cmd('qall!')
