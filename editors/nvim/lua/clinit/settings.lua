-- The settings that are not sent as the user wrote them: `runBuild` waits for consent, `resolvedProjects` and
-- `awaitsJavaServer` follow jdtls, and `forwardReferences`, unless it is set, is off while a Java compiler's
-- server runs.
local jdtls = require('clinit.jdtls')

local M = {}

local COMPILERS = { jdtls = true, java_language_server = true }

--- What the user wrote, by the config of the client that it is for.
local wishes = setmetatable({}, { __mode = 'k' })

--- The name of a running server that reports forward references itself.
---@return string?
function M.compiler()
  for _, client in ipairs(vim.lsp.get_clients()) do
    if COMPILERS[client.name] and not client:is_stopped() and next(client.attached_buffers) then
      return client.name
    end
  end
end

local function change(client, name, value)
  if not vim.deep_equal(client.settings.clinit[name], value) then
    client.settings.clinit[name] = value
    client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  end
end

local function send_projects()
  local projects = jdtls.projects()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'clinit' })) do
    change(client, 'resolvedProjects', #projects > 0 and projects or nil)
    change(client, 'awaitsJavaServer', jdtls.is_awaited() or nil)
  end
end

local function follow_compiler()
  jdtls.follow_all(send_projects)
  send_projects()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'clinit' })) do
    local wish = wishes[client.config]
    if wish and wish.forwardReferences == nil then
      change(client, 'forwardReferences', not M.compiler())
    end
  end
end

function M.before_init(params, config)
  -- Edited in place: the client holds this table, and sends it again after `initialize`.
  local settings = config.settings.clinit
  wishes[config] = vim.deepcopy(settings)
  settings.runBuild = false
  if settings.forwardReferences == nil then
    settings.forwardReferences = not M.compiler()
  end
  params.initializationOptions = { clinit = settings }
end

---@param client vim.lsp.Client
function M.on_init(client)
  vim.api.nvim_create_autocmd({ 'LspAttach', 'LspDetach' }, {
    group = vim.api.nvim_create_augroup('clinit.settings', {}),
    callback = vim.schedule_wrap(follow_compiler),
  })
  change(client, 'awaitsJavaServer', jdtls.is_awaited() or nil)
  local wish = wishes[client.config]
  if wish and wish.runBuild and client.root_dir then
    vim.schedule(function()
      require('clinit.consent').ask(client.root_dir, 'run Maven or Gradle', function()
        change(client, 'runBuild', true)
      end)
    end)
  end
end

return M
