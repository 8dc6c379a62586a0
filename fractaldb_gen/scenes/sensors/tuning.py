"""The range and the noise that the settings give a device."""

from fractaldb_gen.core.errors import UsageError
from fractaldb_gen.scenes.sensors.returns import Noise
from fractaldb_gen.settings.sensors import DeviceSettings


def tuned(noise: Noise, own: DeviceSettings) -> Noise:
    """All of its errors scale alike, so they grow with range as they did."""
    noise = noise._replace(near=own.min_range or noise.near, far=own.max_range or noise.far)
    if own.sensor_noise is None:
        return noise
    factor = own.sensor_noise / (noise.constant + noise.linear + noise.square)
    return noise.scaled(factor)._replace(
        lateral=factor * noise.lateral,
        step=factor * noise.step,
        flying=noise.flying if factor else 0.0,
    )


def check_range(near: float, far: float, own: DeviceSettings) -> None:
    """Refuse limits that leave nothing to see."""
    if near >= far:
        raise UsageError(
            f"The sensor would see from {near:g} m to {far:g} m, which is nothing. "
            "Lower --min-range, or raise --max-range."
        )
    if own.sensor_height and own.sensor_height[0] >= far:
        raise UsageError(
            f"The sensor sees {far:g} m far, and is {own.sensor_height[0]:g} m up. "
            "Lower --sensor-height, which is in metres, or raise --max-range."
        )
