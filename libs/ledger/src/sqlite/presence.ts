import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite';
import type { Presence } from '../ledger.ts';
import { isBusy } from './driver.ts';

/**
 * Each node locks a file of its own. The system frees the lock when the process dies, however it dies, and unlike a
 * process id the lock means the same in every container that shares the folder.
 */
export class FilePresence implements Presence {
  readonly #folder: string;
  readonly #locks = new Map<string, DatabaseSyncInstance>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  enter(nodeId: string): void {
    mkdirSync(this.#folder, { recursive: true });
    this.#locks.set(nodeId, this.#lock(nodeId));
  }

  isGone(nodeId: string): boolean {
    if (!existsSync(this.#path(nodeId))) return true;
    try {
      this.#unlock(nodeId, this.#lock(nodeId));
      return true;
    } catch (error) {
      if (isBusy(error)) return false;
      throw error;
    }
  }

  leave(): void {
    for (const [nodeId, lock] of this.#locks) this.#unlock(nodeId, lock);
    this.#locks.clear();
  }

  #lock(nodeId: string): DatabaseSyncInstance {
    const lock = new DatabaseSync(this.#path(nodeId));
    try {
      lock.exec('pragma journal_mode = memory; begin exclusive');
      return lock;
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  #unlock(nodeId: string, lock: DatabaseSyncInstance): void {
    lock.close();
    rmSync(this.#path(nodeId), { force: true });
  }

  #path(nodeId: string): string {
    return join(this.#folder, `${nodeId}.lock`);
  }
}
