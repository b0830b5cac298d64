// Feeds a video element with the pieces that the server converts, only around the time that is watched.

const TYPE = 'video/mp4; codecs="avc1.42C02A, mp4a.40.2"';
const AHEAD_SECONDS = 6;
const KEPT_SECONDS = 30;
const ROUNDING_SECONDS = 0.001;
const Source = window.MediaSource ?? window.ManagedMediaSource;

/** The response, or an error with the server's own words. */
export async function ask(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError"
      ? error
      : new Error("The server does not answer. Is indexer serve still running?");
  });
  if (response.ok) return response;
  throw new Error(await response.text());
}

export const framesOf = (response) => JSON.parse(response.headers.get("X-Frames"));
const once = (target, event) => new Promise((resolve) => target.addEventListener(event, resolve, { once: true }));

export class Stream {
  #video;
  #footage;
  #urlOf;
  #source;
  #buffer;
  #fetching;
  #wake;
  #closed = new AbortController();
  #pieces = new Map(); // by number, the frames and the damage of those that the browser holds

  constructor(video, footage, urlOf, time, fail) {
    if (!Source?.isTypeSupported(TYPE)) throw new Error("This browser cannot play H.264 with AAC sound.");
    [this.#video, this.#footage, this.#urlOf, this.#source] = [video, footage, urlOf, new Source()];
    video.disableRemotePlayback = true; // or an iPhone does not open the source
    video.src = URL.createObjectURL(this.#source);
    video.currentTime = time;
    const { signal } = this.#closed;
    for (const event of ["seeking", "timeupdate", "play"])
      video.addEventListener(event, () => this.#stir(), { signal });
    this.#feed(time).catch((error) => signal.aborted || fail(error));
  }

  close() {
    this.#closed.abort();
    this.#fetching?.abort();
    this.#wake?.();
    URL.revokeObjectURL(this.#video.src);
    this.#video.removeAttribute("src");
    this.#video.load();
  }

  /** The time and timecode of each known frame around a time, in order. */
  framesNear(time) {
    const number = this.#numberAt(time);
    return [...new Map([-1, 0, 1].flatMap((step) => this.#pieces.get(number + step)?.frames ?? []))];
  }

  surrounds(time) {
    const number = this.#numberAt(time);
    return [number - 1, number, number + 1].every(
      (each) => each < 0 || each >= this.#footage.pieces || this.#pieces.has(each),
    );
  }

  damageAt(time) {
    return this.#pieces.get(this.#numberAt(time))?.damage;
  }

  #numberAt(time) {
    return Math.min(Math.floor(time / this.#footage.pieceSeconds), this.#footage.pieces - 1);
  }

  /** The pieces to have, the most urgent first. While paused, those that a step by one frame may need. */
  #wanted(time) {
    const [here, { paused, playbackRate }] = [this.#numberAt(time), this.#video];
    const ahead = paused ? 1 : Math.ceil((AHEAD_SECONDS * Math.max(playbackRate, 1)) / this.#footage.pieceSeconds);
    const numbers = [...Array(ahead + 1).keys(), ...(paused ? [-1] : [])].map((step) => here + step);
    return numbers.filter((number) => number >= 0 && number < this.#footage.pieces);
  }

  #stir() {
    if (this.#fetching && !this.#wanted(this.#video.currentTime).includes(this.#fetching.number))
      this.#fetching.abort();
    this.#wake?.();
  }

  async #feed(start) {
    await once(this.#source, "sourceopen");
    this.#source.duration = this.#footage.duration;
    this.#buffer = this.#source.addSourceBuffer(TYPE);
    while (!this.#closed.signal.aborted) {
      const time = this.#video.readyState ? this.#video.currentTime : start;
      const wanted = this.#wanted(time);
      const number = wanted.find((each) => !this.#holds(each));
      if (number !== undefined) {
        await this.#forgetAllFarFrom(time);
        await this.#add(number);
        continue;
      }
      if (wanted.includes(this.#footage.pieces - 1) && this.#source.readyState === "open") this.#source.endOfStream();
      await new Promise((resolve) => (this.#wake = resolve));
    }
  }

  /** A browser that is short of memory drops pieces by itself. */
  #holds(number) {
    const { buffered } = this.#buffer;
    const middle = (number + 0.5) * this.#footage.pieceSeconds;
    const within = [...Array(buffered.length).keys()].some(
      (n) => buffered.start(n) < middle && middle < buffered.end(n),
    );
    return this.#pieces.has(number) && (within || number === this.#footage.pieces - 1);
  }

  async #add(number) {
    const { signal } = (this.#fetching = Object.assign(new AbortController(), { number }));
    try {
      const response = await ask(this.#urlOf(number), { signal });
      this.#buffer.appendBuffer(await response.arrayBuffer());
      this.#pieces.set(number, { frames: framesOf(response), damage: response.headers.get("X-Damage") });
      await once(this.#buffer, "updateend");
    } catch (error) {
      if (!signal.aborted) throw error;
    }
    this.#fetching = null;
  }

  async #forgetAllFarFrom(time) {
    const { pieceSeconds, pieces } = this.#footage;
    for (const number of [...this.#pieces.keys()]) {
      // The last piece stays, or the end of the stream would cut the video's duration short.
      if (Math.abs(number * pieceSeconds - time) < KEPT_SECONDS || number === pieces - 1) continue;
      this.#pieces.delete(number);
      this.#buffer.remove(
        Math.max(number * pieceSeconds - ROUNDING_SECONDS, 0),
        (number + 1) * pieceSeconds - ROUNDING_SECONDS,
      );
      await once(this.#buffer, "updateend");
    }
  }
}
