-- :ClinitOrder
local server = require('clinit.server')

local M = {}

local function simple_name(class)
  return class:match('[^.]*$')
end

local function step_row(number, step, entry_loader)
  local row = {
    { number .. ' ', 'ClinitNumber' },
    { step.class, 'ClinitName' },
    { step.loader == entry_loader and '' or (' [%s]'):format(step.loader) },
    { step.throws and ' throws ' .. simple_name(step.throws) or '', 'ClinitError' },
    { (step.certain and '  ' or '  maybe: ') .. step.trigger, 'ClinitNote' },
  }
  row.location, row.trigger, row.children = step.location, step.triggerLocation, {}
  return row
end

--- Each class under the one that starts it, then the statics.
local function rows(order)
  local entry = vim.iter(order.steps):find(function(step)
    return step.class == order.entry
  end)
  local steps, roots = {}, {}
  if order.gaveUp then
    roots[1] = { { 'The analysis spent its budget, so classes may be missing and values unknown.', 'ClinitCycle' } }
  end
  for number, step in ipairs(order.steps) do
    steps[number] = step_row(number, step, entry and entry.loader)
  end
  -- The server counts steps from 0.
  for number, step in ipairs(order.steps) do
    table.insert(step.parent and steps[step.parent + 1].children or roots, steps[number])
  end
  for _, cycle in ipairs(order.cycles) do
    table.insert(steps[cycle.from + 1].children, {
      { 'back to ' .. order.steps[cycle.to + 1].class, 'ClinitCycle' },
      { '  ' .. cycle.trigger, 'ClinitNote' },
      location = cycle.location,
      trigger = cycle.location,
    })
  end
  if #order.statics > 0 then
    vim.list_extend(roots, { {}, { { 'Statics at the end', 'ClinitTitle' } } })
  end
  for _, static in ipairs(order.statics) do
    table.insert(roots, { { ('%s.%s = '):format(simple_name(static.class), static.field) }, { static.value, 'ClinitValue' } })
  end
  return roots
end

---@param class string? a binary name; by default the class at the cursor
function M.show(bufnr, class)
  local nothing = class and ('no class is named %s'):format(class) or 'the cursor is not in a class'
  server.request(bufnr, 'clinit/order', server.class_query(bufnr, class), nothing, function(order)
    require('clinit.panel').show({
      title = 'Initialization of ' .. order.entry,
      keys = 'o trigger',
      source = bufnr,
      rows = rows(order),
      reload = function()
        M.show(bufnr, order.entry)
      end,
    })
  end)
end

return M
