-- Counts the words of a file, then works the string, table, coroutine and dump code on them.
local text = assert(io.open(..., "rb")):read(2 << 20)
local counts, words = {}, {}
for word in text:gmatch("[%a_][%w_]*") do
  if not counts[word] then words[#words + 1] = word end
  counts[word] = (counts[word] or 0) + 1
end
table.sort(words, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)

local ranked = coroutine.wrap(function()
  for rank, word in ipairs(words) do coroutine.yield(rank, word, word:byte(1, -1)) end
end)
for rank, word, first, second in ranked do
  local packed = string.pack(">i3s2d", rank, word, counts[word] / rank)
  print(("%q %5.2f"):format(word:upper():reverse(), math.log(rank)), utf8.char(first, 900 + (second or 0)),
    string.unpack(">i3s2d", packed))
end

for first = 1, #words - 40, 40 do
  local group = table.move(words, first, first + 39, 1, {})
  table.insert(group, 1, table.remove(group, 20))
  local source = "local function f(...) local a, b, c = ... return {c, select('#', ...), ...} end "
    .. "return f('" .. table.concat(group, "', '") .. "')"
  print(table.unpack(load(string.dump(assert(load(source))))()))
  collectgarbage(first % 80 == 1 and "generational" or "incremental")
end
print((text:lower():gsub("%b()", function(inside) return ("."):rep(#inside % 5, "-") end)))
