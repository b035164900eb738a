<?php
// The phpredis client of ScriptClient.java. Each operation is a request, with a connection of its own.
declare(strict_types=1);

set_error_handler(fn (int $level, string $message): never => throw new ErrorException($message));

function connect(string $host, int $port): Redis
{
    $timeout = (float) getenv('TIMEOUT_SECONDS');
    $redis = new Redis();
    $redis->connect($host, $port, $timeout, null, 0, $timeout);
    return $redis;
}

function connectToMasterOf(string $key): Redis
{
    $seed = connect('127.0.0.1', (int) getenv('PORT'));
    if (getenv('TOPOLOGY') === 'STANDALONE') {
        return $seed;
    }
    if (getenv('TOPOLOGY') === 'SENTINEL') {
        [$host, $port] = $seed->rawCommand('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', getenv('MASTER'));
    } else {
        // RedisCluster blocks after a nil EXEC, with or without a proxy.
        $slot = $seed->rawCommand('CLUSTER', 'KEYSLOT', $key);
        $covers = fn (array $range): bool => $range[0] <= $slot && $slot <= $range[1];
        [$host, $port] = current(array_filter($seed->rawCommand('CLUSTER', 'SLOTS'), $covers))[2];
    }
    return connect($host, (int) $port);
}

function serve(Redis $redis, string $name, string $key, string $value = ''): int
{
    $reply = match ($name) {
        'increment' => $redis->incr($key),
        'incrementInTransaction' => $redis->multi()->incr($key)->exec()[0] ?? false,
        'watch' => $redis->watch($key) ? (int) $redis->get($key) : false,
        'commit' => $redis->multi()->set($key, $value)->exec()[0] ?? false,
    };
    // phpredis throws for some errors, and returns false for others.
    if ($reply === false) {
        throw new RuntimeException($redis->getLastError() ?? 'EXEC answered nil');
    }
    return (int) $reply;
}

$window = null;
while (($line = fgets(STDIN)) !== false) {
    $request = explode(' ', trim($line));
    try {
        $redis = $request[0] === 'commit' ? $window : connectToMasterOf($request[1]);
        if ($request[0] === 'watch') {
            $window = $redis;
        }
        $answer = 'ok ' . serve($redis, ...$request);
    } catch (Throwable $error) {
        $answer = 'error ' . $error->getMessage();
    }
    if ($request[0] === 'commit') {
        $window = null;
    }
    $redis = $error = null;
    echo $answer, "\n";
}
