-- :ClinitOrder
local server = require('clinit.server')

local M = {}

local function simple_name(class)
  return class:match('[^.]*$')
end

--- The server sorts a step's effects by kind.
local function effect_kinds(step)
  local kinds = {}
  for _, effect in ipairs(step.effects or {}) do
    if kinds[#kinds] ~= effect.kind then
      table.insert(kinds, effect.kind)
    end
  end
  return #kinds > 0 and ('  (%s)'):format(table.concat(kinds, ', ')) or ''
end

local function step_row(number, step, entry_loader)
  local row = {
    { number .. ' ', 'ClinitNumber' },
    { step.class, 'ClinitName' },
    { step.loader == entry_loader and '' or (' [%s]'):format(step.loader) },
    { step.throws and ' throws ' .. simple_name(step.throws) or '', 'ClinitError' },
    { (step.certain and '  ' or '  maybe: ') .. step.trigger .. effect_kinds(step), 'ClinitNote' },
  }
  row.location, row.trigger, row.children, row.notes = step.location, step.triggerLocation, {}, {}
  return row
end

local function gap_row(gap)
  return { { 'more may start', 'ClinitCycle' }, { '  ' .. gap.reason, 'ClinitNote' }, location = gap.location }
end

--- A row for each step, with its cycles and gaps in `notes`. The server counts steps from 0.
local function step_rows(order)
  local entry = vim.iter(order.steps):find(function(step)
    return step.class == order.entry
  end)
  local steps = {}
  for number, step in ipairs(order.steps) do
    steps[number] = step_row(number, step, entry and entry.loader)
  end
  for _, cycle in ipairs(order.cycles) do
    table.insert(steps[cycle.from + 1].notes, {
      { 'back to ' .. order.steps[cycle.to + 1].class, 'ClinitCycle' },
      { '  ' .. cycle.trigger, 'ClinitNote' },
      location = cycle.location,
      trigger = cycle.location,
    })
  end
  for _, gap in ipairs(order.gaps) do
    if gap.step then
      table.insert(steps[gap.step + 1].notes, gap_row(gap))
    end
  end
  return steps
end

--- Each class under the one that starts it, then what the order leaves open, then the statics of the classes shown.
---@param opened table<string, boolean> the folded rows that are open, by their first class
---@param redraw fun()
local function rows(order, opened, redraw)
  local steps, roots, shown, is_listed = step_rows(order), {}, {}, {}
  if order.gaveUp then
    roots[1] = { { 'The analysis spent its budget, so classes may be missing and values unknown.', 'ClinitCycle' } }
  end
  for index, row in ipairs(order.rows) do
    local first = row.steps[1] + 1
    local key = order.steps[first].class
    shown[index] = steps[first]
    if row.summary then
      local sign = opened[key] and '- ' or '+ '
      shown[index] = { { first .. ' ', 'ClinitNumber' }, { sign .. row.summary }, children = {} }
      shown[index].toggle = function()
        opened[key] = not opened[key]
        redraw()
      end
    end
    for _, step in ipairs((opened[key] or not row.summary) and row.steps or {}) do
      is_listed[order.steps[step + 1].class] = true
      if row.summary then
        table.insert(shown[index].children, steps[step + 1])
      end
    end
  end
  for index, row in ipairs(order.rows) do
    table.insert(row.parent and shown[row.parent + 1].children or roots, shown[index])
  end
  for _, step in ipairs(steps) do
    vim.list_extend(step.children, step.notes)
  end
  for _, gap in ipairs(order.gaps) do
    if not gap.step then
      table.insert(roots, gap_row(gap))
    end
  end
  if #order.gaps > 0 then
    table.insert(roots, { { ('Places where more classes may start: %d'):format(#order.gaps), 'ClinitNote' } })
  end
  if #order.assumes > 0 then
    table.insert(roots, { { 'Taken to be unset: ' .. table.concat(order.assumes, ', '), 'ClinitNote' } })
  end
  local statics = vim.tbl_filter(function(static)
    return is_listed[static.class]
  end, order.statics)
  if #statics > 0 then
    vim.list_extend(roots, { {}, { { 'Statics at the end', 'ClinitTitle' } } })
  end
  for _, static in ipairs(statics) do
    table.insert(roots, { { ('%s.%s = '):format(simple_name(static.class), static.field) }, { static.value, 'ClinitValue' } })
  end
  return roots
end

---@param class string? a binary name; by default the class at the cursor
function M.show(bufnr, class)
  local nothing = class and ('no class is named %s'):format(class) or 'the cursor is not in a class'
  server.request(bufnr, 'clinit/order', server.class_query(bufnr, class), nothing, function(order)
    local opened = {}
    local function draw()
      require('clinit.panel').show({
        title = 'Initialization of ' .. order.entry,
        keys = 'o trigger',
        source = bufnr,
        rows = rows(order, opened, draw),
        reload = function()
          M.show(bufnr, order.entry)
        end,
      })
    end
    draw()
  end)
end

return M
