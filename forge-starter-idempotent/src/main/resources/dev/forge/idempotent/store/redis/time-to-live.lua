-- Answers the milliseconds that a finished record has left. A running record starts with the bytes 1, 0. An ACL that
-- denies PTTL must not look like an outage.
local left = redis.pcall('PTTL', KEYS[1])
if type(left) ~= 'number' or left < 0 or string.sub(redis.call('GET', KEYS[1]), 1, 2) == '\1\0' then
  return false
end
return string.format('%.0f', left)
