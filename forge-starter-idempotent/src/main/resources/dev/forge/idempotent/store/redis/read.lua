-- A script, because drivers may send a plain GET to a replica that is behind.
return redis.call('GET', KEYS[1])
