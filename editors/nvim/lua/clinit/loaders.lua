-- :ClinitLoaders
local server = require('clinit.server')

local M = {}

--- Each loader under its parent, after the parent's path.
local function rows(loaders)
  local all, by_name, roots = {}, {}, {}
  for index, loader in ipairs(loaders) do
    local path = vim.tbl_map(function(entry)
      return { { entry, 'ClinitNote' } }
    end, loader.path)
    all[index] = { { loader.name, 'ClinitName' }, location = loader.location, children = path }
    by_name[loader.name] = by_name[loader.name] or all[index]
  end
  for index, loader in ipairs(loaders) do
    local parent = by_name[loader.parent]
    table.insert(parent and parent ~= all[index] and parent.children or roots, all[index])
  end
  return roots
end

function M.show(bufnr)
  local params = { textDocument = vim.lsp.util.make_text_document_params(bufnr) }
  server.request(bufnr, 'clinit/loaders', params, 'no loaders are known', function(result)
    require('clinit.panel').show({
      title = 'Class loaders',
      source = bufnr,
      rows = rows(result.loaders),
      reload = function()
        M.show(bufnr)
      end,
    })
  end)
end

return M
