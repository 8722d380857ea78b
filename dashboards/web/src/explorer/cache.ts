/** Keeps the results of the loads that were last asked for, unless they failed. */
export class Cache {
  readonly kept = new Map<string, Promise<unknown>>();

  constructor(private readonly size: number, private readonly load: (name: string) => Promise<unknown>) {}

  get(name: string): Promise<unknown> {
    const { kept } = this;
    const loading = kept.get(name) ?? this.load(name);
    loading.catch(() => kept.delete(name));
    kept.delete(name);
    kept.set(name, loading);
    [...kept.keys()].slice(0, -this.size).forEach((old) => kept.delete(old));
    return loading;
  }
}
