import { unavailable } from '../errors.ts';

/** Bodies held in memory, across all requests. */
const UNDER_WAY_BYTES_MAX = 256_000_000;
const SMALL_BODY_BYTES = 64_000;

/** One request's share of the memory for bodies. */
export interface BodyRoom {
  /** Throws the answer if there is no room for a body of this size. */
  growTo(bytes: number): void;
  /** Gives the way to let go. The room is free once all who hold it have. */
  hold(): () => void;
}

/** Gives the way to make a room for each request. A small body always fits, so batches cannot shut out a till. */
export function createBodyRooms(): () => BodyRoom {
  let underWayBytes = 0;
  return () => {
    let ownBytes = 0;
    let holders = 0;
    function resize(bytes: number): void {
      underWayBytes += bytes - ownBytes;
      ownBytes = bytes;
    }
    return {
      growTo(bytes) {
        if (holders === 0 || bytes <= ownBytes) return;
        if (bytes > SMALL_BODY_BYTES && underWayBytes - ownBytes + bytes > UNDER_WAY_BYTES_MAX) {
          throw unavailable('Too many large requests are under way. Try again shortly.');
        }
        resize(bytes);
      },
      hold() {
        holders += 1;
        return () => {
          holders -= 1;
          if (holders === 0) resize(0);
        };
      },
    };
  };
}
