const PIXELS_PER_MODULE = 5;
const LABEL_MODULES = 4;
/** A monospaced letter is about 0.6 of its size wide; the rest is margin. */
const LETTER_WIDTH = 0.68;

async function encoder() {
  return (await import('qrcode')).default;
}

function withLabel(svg: string, label: string): string {
  const side = Number(/viewBox="0 0 (\d+)/.exec(svg)?.[1]);
  const size = Math.min(LABEL_MODULES - 1, side / (label.length * LETTER_WIDTH)).toFixed(2);
  const text = label.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  return (
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${side} ${side + LABEL_MODULES}">` +
    `<rect width="100%" height="100%" fill="#fff"/>${svg.replace('<svg ', `<svg width="${side}" height="${side}" `).trim()}` +
    `<text x="${side / 2}" y="${side + 2}" font-family="monospace" font-size="${size}" text-anchor="middle">${text}</text></svg>\n`
  );
}

/** The Ministry wants a `label` under each code: the KSeF number or OFFLINE under I, and CERTYFIKAT under II. */
export async function qrSvg(url: string, label?: string): Promise<string> {
  const svg = await (await encoder()).toString(url, { type: 'svg' });
  return label ? withLabel(svg, label) : svg;
}

/** The code alone: whoever prints it adds the label. */
export async function qrPng(url: string): Promise<Buffer> {
  return (await encoder()).toBuffer(url, { type: 'png', scale: PIXELS_PER_MODULE });
}
