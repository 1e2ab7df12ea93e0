// Preloaded into a measured process: leaves its CPU time and the peak memory of all its threads in a file.
import { readFileSync, writeFileSync } from 'node:fs';
import { isMainThread } from 'node:worker_threads';

function peakKiB() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  // There, maxRSS starts at the parent's size.
  return Number(/VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1]);
}

if (isMainThread) {
  process.on('exit', () => {
    const { user, system } = process.cpuUsage();
    const usage = { cpuMs: (user + system) / 1000, peakBytes: peakKiB() * 1024 };
    writeFileSync(process.env.BENCH_USAGE_FILE, JSON.stringify(usage));
  });
}
