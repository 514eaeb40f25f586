// The device's position.

const OPTIONS = { enableHighAccuracy: true, timeout: 20_000, maximumAge: 5_000 };
const NEEDS_HTTPS_MESSAGE = "Browsers give a position only over HTTPS. Type a place, or start MIA with --phone.";
const PERMISSION_DENIED_MESSAGE = "The browser may not use your location. Allow it for this site, or type a place.";
const NOT_FOUND_MESSAGE = "Your position could not be found. Type a place instead.";

const toPoint = ({ coords }) => ({ lat: +coords.latitude.toFixed(5), lon: +coords.longitude.toFixed(5) });
const isPermissionDenied = (error) => error.code === error.PERMISSION_DENIED;

export function getCurrentPosition() {
  return new Promise((resolve, reject) => {
    if (!window.isSecureContext) throw new Error(NEEDS_HTTPS_MESSAGE);
    const fail = (error) => reject(new Error(isPermissionDenied(error) ? PERMISSION_DENIED_MESSAGE : NOT_FOUND_MESSAGE));
    navigator.geolocation.getCurrentPosition((position) => resolve(toPoint(position)), fail, OPTIONS);
  });
}

/** Calls `onMove` after each move of `minMetres` or more, until `signal` aborts. A temporary loss of position is ignored. */
export function watchPosition(start, minMetres, signal, onMove, onDenied) {
  let last = start;
  const handlePosition = (position) => {
    const point = toPoint(position);
    if (L.latLng(point).distanceTo(last) >= minMetres) onMove((last = point));
  };
  const handleError = (error) => isPermissionDenied(error) && onDenied(new Error(PERMISSION_DENIED_MESSAGE));
  const watchId = navigator.geolocation.watchPosition(handlePosition, handleError, OPTIONS);
  signal.addEventListener("abort", () => navigator.geolocation.clearWatch(watchId));
}
