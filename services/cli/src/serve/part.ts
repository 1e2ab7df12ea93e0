/** One duty of `serve`, such as Kafka or HTTP, once started. Both signals abort at the drain's deadline. */
export interface Part {
  /** Where it listens, if it does. */
  url?: string;
  /** Takes no more input. Every part's is called before the engine stops. */
  stopIntake?(deadline: AbortSignal): Promise<void>;
  /** Called once the engine has stopped sending, while the ledger is still open: deliver what is left, then close. */
  stop(deadline: AbortSignal): Promise<void>;
}
