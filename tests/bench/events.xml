<Metadata>
  <Event name="Instant" startTime="false">
    <Field type="int" name="item" />
    <Field type="ulong" name="address" />
  </Event>
  <Event name="Timed">
    <Field type="int" name="item" />
    <Field type="ulong" name="address" />
  </Event>
</Metadata>
