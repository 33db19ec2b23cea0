-- jdtls has already run Gradle, so the server gets the class paths from there.
local M = {}

--- The `eventType`s of `language/eventNotification` for a changed class path and for imported projects.
local CHANGES = { [100] = true, [200] = true }

--- By the id of a jdtls client: its projects once it has told them, and how often it has been asked for them.
---@type table<integer, {projects: table[]?, asked: integer}>
local known = {}

--- The value of the setting `resolvedProjects`.
function M.projects()
  local all = {}
  for _, state in vim.spairs(known) do
    vim.list_extend(all, state.projects or {})
  end
  return all
end

--- The value of the setting `awaitsJavaServer`. jdtls takes seconds to start, and answers once it has imported the build.
function M.is_awaited()
  return vim.iter(vim.lsp.get_clients({ name = 'jdtls', _uninitialized = true })):any(function(client)
    return not client:is_stopped() and not vim.tbl_get(known, client.id, 'projects')
  end)
end

--- Waits, inside a coroutine, for the result of a command. Gives nil for an error.
local function execute(client, command, arguments)
  local waiting = coroutine.running()
  local params = { command = command, arguments = arguments }
  local is_sent = client:request('workspace/executeCommand', params, function(err, result)
    vim.schedule(function()
      assert(coroutine.resume(waiting, not err and type(result) == 'table' and result or nil))
    end)
  end)
  return is_sent and coroutine.yield() or nil
end

local function class_path(client, uri, scope)
  local result = execute(client, 'java.project.getClasspaths', { uri, vim.json.encode({ scope = scope }) })
  return result and vim.list_extend(result.classpaths or {}, result.modulepaths or {})
end

local function resolve(client)
  local projects = {}
  for _, uri in ipairs(execute(client, 'java.project.getAll', {}) or {}) do
    local folder = vim.uri_to_fname(uri)
    -- The server reads a Maven project itself.
    if not vim.uv.fs_stat(vim.fs.joinpath(folder, 'pom.xml')) then
      local runtime, test = class_path(client, uri, 'runtime'), class_path(client, uri, 'test')
      if runtime and test then
        table.insert(projects, { folder = folder, runtime = runtime, test = test })
      end
    end
  end
  return projects
end

--- Calls `listener` with each notification of this kind, and then whatever handled it before.
local function listen(client, method, listener)
  local handler = client.handlers[method]
  -- A copy, since the table may be that of the user's config.
  client.handlers = vim.tbl_extend('force', client.handlers, {
    [method] = function(err, params, ...)
      listener(params or {})
      local previous = handler or vim.lsp.handlers[method]
      return previous and previous(err, params, ...)
    end,
  })
end

local function follow(client, on_change)
  local state = { asked = 0 }
  known[client.id] = state
  local function refresh()
    state.asked = state.asked + 1
    local asked = state.asked
    coroutine.wrap(function()
      local projects = resolve(client)
      if asked == state.asked then
        state.projects = projects
        on_change()
      end
    end)()
  end
  listen(client, 'language/status', function(status)
    return status.type == 'ServiceReady' and refresh()
  end)
  listen(client, 'language/eventNotification', function(event)
    return CHANGES[event.eventType] and refresh()
  end)
  refresh()
end

--- Follows each running jdtls that is not followed yet, and forgets those that have stopped.
---@param on_change fun() called when `projects()` may have changed
function M.follow_all(on_change)
  for id in pairs(known) do
    if not vim.lsp.get_client_by_id(id) then
      known[id] = nil
    end
  end
  for _, client in ipairs(vim.lsp.get_clients({ name = 'jdtls' })) do
    if not known[client.id] then
      follow(client, on_change)
    end
  end
end

return M
