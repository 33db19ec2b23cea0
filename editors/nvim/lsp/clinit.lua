local settings = require('clinit.settings')

-- By priority. A module's own build file comes last, so that one server sees the whole build.
local ROOTS = {
  { 'clinit.toml' },
  { 'mvnw', 'gradlew', 'settings.gradle', 'settings.gradle.kts', '.git' },
  { 'pom.xml', 'build.gradle', 'build.gradle.kts' },
}

---@type vim.lsp.Config
return {
  cmd = { 'clinit', 'lsp' },
  filetypes = { 'java', 'xml' },
  settings = { clinit = { codeLens = true, inlayHints = { steps = true, earlyReads = true } } },

  root_dir = function(bufnr, on_dir)
    local uri = vim.uri_from_bufnr(bufnr)
    local is_other_xml = vim.bo[bufnr].filetype == 'xml' and not vim.endswith(uri, '/pom.xml')
    if vim.startswith(uri, 'file:') and not is_other_xml and not require('clinit.server').is_library_page(bufnr) then
      on_dir(vim.iter(ROOTS):fold(nil, function(found, markers)
        return found or vim.fs.root(bufnr, markers)
      end))
    end
  end,

  before_init = settings.before_init,
  on_init = settings.on_init,

  handlers = {
    ['clinit/status'] = function(_, status, context)
      require('clinit.server').set_status(context.client_id, status)
    end,
  },

  commands = {
    ['clinit.showOrder'] = function(command)
      local uri, class = unpack(command.arguments)
      require('clinit.order').show(vim.uri_to_bufnr(uri), class)
    end,
    ['clinit.prove'] = function(command)
      require('clinit.prove').run(vim.uri_to_bufnr(command.arguments[1]))
    end,
  },
}
