-- :ClinitWhich
local server = require('clinit.server')

local M = {}

local function rows(which)
  local function row(label, text, group, location)
    return { { ('%-12s'):format(label), 'ClinitNote' }, { text, group }, location = location }
  end
  local all = {
    row('asked', table.concat(which.asked, ' → ')),
    which.loader and row('defined by', which.loader, 'ClinitName') or row('defined by', 'no loader', 'ClinitError'),
    which.path and row('from', which.path, 'ClinitValue', which.location),
  }
  for index, path in ipairs(which.hidden) do
    table.insert(all, row('hides', path, 'ClinitCycle', which.hiddenLocations[index]))
  end
  return all
end

---@param class string? a binary name; by default the class at the cursor
---@param ... string the words of the name of the loader to ask
function M.show(bufnr, class, ...)
  local query = server.class_query(bufnr, class)
  query.loader = ... and table.concat({ ... }, ' ')
  local function ask()
    local nothing = class and 'there is no such loader or class' or 'the cursor is not on a class'
    server.request(bufnr, 'clinit/which', query, nothing, function(which)
      query.class, query.position = which.class, nil
      require('clinit.panel').show({ title = which.class, source = bufnr, rows = rows(which), reload = ask })
    end)
  end
  ask()
end

return M
