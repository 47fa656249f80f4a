-- Format 3, as probe.lua explains.
-- A script, because drivers may send a plain GET to a replica that is behind. ARGV: none for the whole record, or the
-- size from which it answers as claim.lua does.
local found = redis.call('GET', KEYS[1])
if found and ARGV[1] and #found >= tonumber(ARGV[1]) then
  return '\0' .. string.sub(found, 1, 128) .. #found
end
return found
