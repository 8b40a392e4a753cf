-- Sorts, joins and matches strings through closures.
local total = 0
for round = 1, tonumber(arg[1]) do
  local words = {}
  for index = 1, 2000 do words[index] = string.format("%x:%d", index * 2654435761 % 65521, round) end
  table.sort(words, function(left, right) return left < right end)
  table.concat(words, " "):gsub("(%x+):", function(word) total = total + #word end)
end
print(total)
