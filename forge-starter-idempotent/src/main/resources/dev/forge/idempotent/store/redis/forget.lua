-- ARGV: none, or the one owner whose record may go. It answers nil if it deleted nothing. A running record starts with the
-- bytes 1, 0, and the owner follows the third byte.
local found = redis.call('GET', KEYS[1])
if not found or string.sub(found, 1, 2) == '\1\0' or (ARGV[1] and string.sub(found, 4, 11) ~= ARGV[1]) then
  return false
end
redis.call('DEL', KEYS[1])
return 'forgotten'
