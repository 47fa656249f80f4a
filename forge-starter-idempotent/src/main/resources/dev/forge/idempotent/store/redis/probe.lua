-- Format 3. The line gives each format's script another SHA-1, so that the script cache shows which formats are in use.
-- Succeeds only where a claim would.
redis.call('SET', KEYS[1], '', 'PX', 1)
return false
