/** test/toolchain.js sets CHROMIUM_PATH. */
export const launchOptions = {
  executablePath: process.env.CHROMIUM_PATH,
  args: ['--disable-quic'],
};
