-- Runs the workload that is named, and prints its answer and its time in milliseconds.

local workloads = {}

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

function workloads.recursion()
  return fib(33)
end

function workloads.integer_loop()
  local total = 0
  for i = 0, 9999999 do
    total = (total + i * 7) % 1000003
  end
  return total
end

function workloads.float_loop()
  local inside = 0
  for row = 0, 399 do
    for column = 0, 399 do
      local cr, ci = column / 200.0 - 1.5, row / 200.0 - 1.0
      local zr, zi, turns = 0.0, 0.0, 0
      while turns < 50 and zr * zr + zi * zi <= 4.0 do
        zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
        turns = turns + 1
      end
      if turns == 50 then inside = inside + 1 end
    end
  end
  return inside
end

function workloads.strings()
  local counts, total = {}, 0
  for i = 0, 399999 do
    local line = "order " .. i .. " of item-" .. i % 1000 .. " shipped"
    local words = {}
    for word in line:gmatch("[^ ]+") do words[#words + 1] = word end
    local key = words[4]:upper()
    counts[key] = (counts[key] or 0) + 1
    total = total + #table.concat(words, "_")
  end
  for _ in pairs(counts) do total = total + 1 end
  return total
end

function workloads.records()
  local accounts, total = {}, 0
  for i = 0, 199999 do
    accounts[i + 1] = { id = i, balance = i % 500, active = i % 3 ~= 0 }
  end
  for _ = 1, 20 do
    for i = 1, #accounts do
      local account = accounts[i]
      if account.active then
        account.balance = account.balance + account.id % 7
        total = total + account.balance
      end
    end
  end
  return total
end

local function map(items, transform)
  local results = {}
  for i = 1, #items do results[i] = transform(items[i]) end
  return results
end

local function filter(items, test)
  local kept, count = {}, 0
  for i = 1, #items do
    if test(items[i]) then
      count = count + 1
      kept[count] = items[i]
    end
  end
  return kept
end

local function reduce(items, combine, result)
  for i = 1, #items do result = combine(result, items[i]) end
  return result
end

function workloads.pipelines()
  local numbers, total = {}, 0
  for i = 0, 99999 do numbers[i + 1] = i end
  for round = 0, 29 do
    local even = filter(map(numbers, function(x) return x * 3 + round end), function(x) return x % 2 == 0 end)
    total = total + reduce(even, function(sum, x) return sum + x end, 0)
  end
  return total
end

local started = os.clock()
local answer = workloads[arg[1]]()
print(answer, (os.clock() - started) * 1000)
