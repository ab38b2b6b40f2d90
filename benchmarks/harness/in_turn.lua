-- For wrk: asks for the paths in a file in turn, and ends with [requests, microseconds, failures].
local requests, place = {}, 0

function init(arguments)
  for path in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("GET", path)
  end
end

function request()
  place = place % #requests + 1
  return requests[place]
end

function done(summary)
  local errors = summary.errors
  local failures = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format("[%d, %d, %d]", summary.requests, summary.duration, failures))
end
