-- The one window that shows orders, look-ups and loaders.
local M = {}

---@class clinit.Row
---@field [integer] [string, string?] pieces of text, each with its highlight group
---@field location? lsp.Location
---@field trigger? lsp.Location
---@field toggle? fun() opens or closes a folded row
---@field children? clinit.Row[]

local MAX_HEIGHT = 18
--- Deeper rows are indented no further, so that a long chain stays on the screen.
local MAX_DEPTH = 24

local HIGHLIGHTS = {
  ClinitTitle = 'Title',
  ClinitGuide = 'NonText',
  ClinitNumber = 'Number',
  ClinitName = 'Function',
  ClinitNote = 'Comment',
  ClinitValue = 'Constant',
  ClinitCycle = 'DiagnosticWarn',
  ClinitError = 'DiagnosticError',
}

local namespace = vim.api.nvim_create_namespace('clinit.panel')

---@type {buffer: integer, source: integer, rows: clinit.Row[], reload: fun()}?
local shown

--- The Java buffer that a command is about: the current one, or the one that the panel came from.
function M.source_buffer()
  local current = vim.api.nvim_get_current_buf()
  return shown and shown.buffer == current and vim.api.nvim_buf_is_valid(shown.source) and shown.source or current
end

--- Lists a forest top down, with guides before each row. It does not recurse, as chains can be long.
local function flatten(roots)
  local rows, stack = {}, {}
  for index = #roots, 1, -1 do
    table.insert(stack, { row = roots[index], guide = '', below = '', depth = 0 })
  end
  while #stack > 0 do
    local top = table.remove(stack)
    table.insert(top.row, 1, { top.guide, 'ClinitGuide' })
    table.insert(rows, top.row)
    local children = top.row.children or {}
    for index = #children, 1, -1 do
      local last = index == #children
      table.insert(stack, {
        row = children[index],
        guide = top.below .. (last and '└─ ' or '├─ '),
        below = top.depth < MAX_DEPTH and top.below .. (last and '   ' or '│  ') or top.below,
        depth = top.depth + 1,
      })
    end
  end
  return rows
end

local function render(buffer, rows)
  local lines, marks = {}, {}
  for number, row in ipairs(rows) do
    local line = ''
    for _, piece in ipairs(row) do
      local start = #line
      line = line .. piece[1]:gsub('[%z\1-\31]', ' ')
      table.insert(marks, { number - 1, start, { end_col = #line, hl_group = piece[2] } })
    end
    lines[number] = line
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  vim.bo[buffer].modifiable = false
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(mark))
  end
end

local function jump(field)
  local row = shown.rows[vim.fn.line('.')]
  if row.toggle then
    return row.toggle()
  end
  local location = row[field]
  if not location then
    return vim.notify('clinit: this line has no such place in the sources')
  end
  local panel = vim.api.nvim_get_current_win()
  vim.cmd.wincmd('p')
  if vim.api.nvim_get_current_win() == panel or vim.bo.buftype ~= '' then
    vim.cmd('aboveleft split')
  end
  vim.lsp.util.show_document(location, 'utf-16', { focus = true })
end

local function create_buffer()
  local buffer = vim.api.nvim_create_buf(false, true)
  local function map(key, desc, action)
    vim.keymap.set('n', key, action, { buffer = buffer, desc = desc, nowait = true })
  end
  map('<CR>', 'Open the declaration', function()
    jump('location')
  end)
  map('o', 'Open the line that starts this class', function()
    jump('trigger')
  end)
  map('r', 'Ask the server again', function()
    shown.reload()
  end)
  map('q', 'Close', '<Cmd>close<CR>')
  vim.api.nvim_buf_set_name(buffer, 'clinit://panel')
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].filetype = 'clinit'
  return buffer
end

---@param view {title: string, keys: string?, source: integer, reload: fun(), rows: clinit.Row[]}
function M.show(view)
  for group, link in pairs(HIGHLIGHTS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
  local keys = ('   <CR> open  %sr reload  q close'):format(view.keys and view.keys .. '  ' or '')
  local heading = { { view.title, 'ClinitTitle' }, { keys, 'ClinitNote' } }
  local rows = flatten(vim.list_extend({ heading }, view.rows))
  local buffer = shown and vim.api.nvim_buf_is_valid(shown.buffer) and shown.buffer or create_buffer()
  shown = { buffer = buffer, source = view.source, rows = rows, reload = view.reload }
  render(buffer, rows)

  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, false, { split = 'below', win = -1 })
    local options = { number = false, relativenumber = false, list = false, spell = false, wrap = false }
    for name, value in pairs(vim.tbl_extend('error', options, { cursorline = true, signcolumn = 'no' })) do
      vim.wo[window][0][name] = value
    end
  end
  vim.api.nvim_win_set_height(window, math.min(#rows, MAX_HEIGHT))
  vim.api.nvim_set_current_win(window)
end

return M
