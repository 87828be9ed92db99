-- Makes wrk post the tools/call that it is given, and end with its figures as a line of JSON.

function init(args)
  wrk.method = "POST"
  wrk.body = args[1]
  wrk.headers["Content-Type"] = "application/json"
  wrk.headers["Accept"] = "application/json, text/event-stream"
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"calls": %d, "bytes": %d, "seconds": %f, "p50_us": %d, "errors": %d}',
    summary.requests,
    summary.bytes,
    summary.duration / 1e6,
    latency:percentile(50),
    errors.connect + errors.read + errors.write + errors.status + errors.timeout
  ))
end
