-- Traces with side exits, strings, coroutines, errors through compiled code, and a flush of the machine code.
local ffi = require("ffi")
ffi.cdef("int planted_bugs(void);")

local function work(rounds)
  local hash, words = 0, {}
  for i = 1, rounds do
    hash = bit.bxor(bit.rol(hash, 5), i % 7 == 0 and i * 3 or i % 3 == 0 and -i or math.floor(math.sqrt(i)))
    if i % 50 == 0 then words[#words + 1] = ("%x"):format(i):rep(i % 9):upper() end
  end
  table.sort(words)
  return hash, #table.concat(words, ","):gsub("A+", "b")
end

local squares = coroutine.wrap(function() for i = 1, math.huge do coroutine.yield(i * i) end end)
for round = 1, 3 do
  local sum, failures = 0, 0
  for i = 1, 2000 do
    sum = sum + squares()
    if not pcall(function() assert(i % 100 ~= 0) end) then failures = failures + 1 end
  end
  print(sum, failures, work(100000 * round))
  collectgarbage()
  jit.flush()
end
print(jit.status() and "compiled", ffi.load(arg[1]).planted_bugs())
